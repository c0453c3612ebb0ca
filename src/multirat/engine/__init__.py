"""The node, compiled: one transition that training, evaluation, replay and Gymnasium all run."""
