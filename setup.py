"""Maps the top-level `configs/` into the package, so that it ships in the wheel. The rest is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["habitat_heightnav*"]),
        "habitat_heightnav.configs",
        "hydra_plugins.heightnav_search_path",
    ],
    package_dir={"habitat_heightnav.configs": "configs"},
    package_data={"": ["py.typed", "*.json", "*.jinja", "weights/*"], "habitat_heightnav.configs": ["**/*.yaml"]},
    include_package_data=False,
    # Hydra lists folders to find its plugins, and would miss ours behind the default import hook.
    options={"editable_wheel": {"mode": "strict"}},
)
