"""Reads and writes the file formats of imports and exports. Nothing here touches a project."""
