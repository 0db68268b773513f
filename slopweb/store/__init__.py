"""The database. Queries are plain functions of a session, run by `Database.read` and `write`."""
