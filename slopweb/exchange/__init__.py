"""The files that work comes in and goes out as. Nothing here touches a project."""
