"""The people on a server, and their passwords."""
