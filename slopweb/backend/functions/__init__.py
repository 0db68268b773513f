"""Runs apps' server functions, each in a Deno process that has no permissions."""
