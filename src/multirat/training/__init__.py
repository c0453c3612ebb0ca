"""Finding the best policy for a node: baselines, a tuned rule and an evolved network."""
