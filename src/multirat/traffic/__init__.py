"""What happens to a node: packets and link changes, drawn or taken from a log."""
