"""Talking to models: one module a wire protocol, with each provider's quirks as data."""
