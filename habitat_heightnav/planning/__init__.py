"""From a map and a goal to an action. It takes plain arrays, so it serves any map."""
