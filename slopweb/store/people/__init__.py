"""Queries about accounts, roles, links and spending."""
