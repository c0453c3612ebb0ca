"""Radio physics: time on air and regional rules."""
