"""The models that a server has set up."""
