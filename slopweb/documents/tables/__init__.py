"""Reads tables as people save them, and gives their values one spelling."""
