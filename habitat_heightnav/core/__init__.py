"""Types and small routines that every other folder shares. Metres and radians; x forward, y left, z up."""
