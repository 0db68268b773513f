"""Connects to MCP servers, lists their tools and calls them. It knows nothing of turns."""
