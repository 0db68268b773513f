"""Reads the files that people bring: tables, documents, fonts and media."""
