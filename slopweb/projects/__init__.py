"""What can be done to a project between turns."""
