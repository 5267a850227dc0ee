"""What drives envs from outside: planning, checking, playing and replaying runs, and sweeps of them."""
