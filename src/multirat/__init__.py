"""Learn which radio a battery-powered node should use for each packet."""
