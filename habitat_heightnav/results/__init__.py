"""Stored runs, their statistics and reports."""
