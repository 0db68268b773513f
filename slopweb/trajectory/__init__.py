"""What happened in a turn, and how it reads. Values and pure functions, no I/O."""
