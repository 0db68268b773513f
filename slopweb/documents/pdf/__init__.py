"""Reads PDFs, so that what belongs together on a page stays together."""
