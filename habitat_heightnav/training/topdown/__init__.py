"""Training, adapting and exporting top-down models."""
