"""Starting, stopping and following turns. A turn belongs to its project, not to a tab."""
