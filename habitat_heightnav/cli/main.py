import sys
from habitat_heightnav.core.errors import exit_on_error
def main():
    with exit_on_error():
        from habitat_heightnav.plugin.run import run_baselines
        run_baselines(sys.argv[2:])
