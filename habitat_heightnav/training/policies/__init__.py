"""Training the goal policies, on floor plans instead of rendered frames."""
