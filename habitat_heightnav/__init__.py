"""ObjectNav at any camera height. Import `habitat_heightnav.plugin` to register with Habitat."""

__version__ = "0.2.0"
