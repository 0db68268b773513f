"""Queries about projects and their files, versions and sites."""
