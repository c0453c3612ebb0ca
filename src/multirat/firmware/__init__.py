"""A policy as a C module: its numbers as integers, its source, and checks of the compiled code."""
