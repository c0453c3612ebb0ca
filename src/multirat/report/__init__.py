"""Results for people: on a terminal, as figures, and as pages."""
