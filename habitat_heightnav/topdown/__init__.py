"""The View Parsing Network (Pan et al., 2020), its baselines, and ours for any height."""
