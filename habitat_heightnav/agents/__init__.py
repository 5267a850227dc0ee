"""One modular agent with swappable goal policies. It runs on plain arrays, without Habitat."""
