"""Queries about turns, their events and their transcript."""
