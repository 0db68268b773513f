"""Reflex state, pages and components. Thin: no SQL and no wire formats."""
