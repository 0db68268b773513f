"""The one exception that is written for people."""


class SlopwebError(Exception):
    """Something a person can mend. The message says what happened and what to do next."""
