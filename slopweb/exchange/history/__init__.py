"""`project_history.toml`: a conversation, whole, in a file that people can read."""
