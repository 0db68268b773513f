"""Fetches pages and files from the web, for a model to read."""
