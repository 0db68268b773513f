"""The loop that works on one turn: ask the model, run its tools, build, and ask again."""
