"""Exploration without a target, as in the VPN paper."""
