"""A self-hosted app builder that keeps the model's reasoning readable and intact."""
