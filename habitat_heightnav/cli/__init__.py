"""The `heightnav` command."""
