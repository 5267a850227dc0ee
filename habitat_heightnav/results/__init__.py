"""Stored runs, their statistics and reports. Nothing here needs Habitat."""
