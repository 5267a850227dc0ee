"""SemExp, PEANUT and Frontier, on our mapper and planner. docs/departures.md lists what differs."""
