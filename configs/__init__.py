"""The Hydra configs. `setup.py` installs this folder as `habitat_heightnav.configs`."""
