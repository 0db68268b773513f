"""The base class of errors whose messages are shown to users."""


class SlopwebError(Exception):
    """An error that a person can fix. The message says what happened and what to do next."""
