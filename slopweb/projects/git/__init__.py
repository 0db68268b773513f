"""Two-way git: keeps a project in step with a branch of a remote. Start at `syncing.py`."""
