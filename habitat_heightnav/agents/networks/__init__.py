"""The policies' networks, their inputs and their files."""
