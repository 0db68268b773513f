"""A published app's names, audience and link preview, and what its visitors leave."""
