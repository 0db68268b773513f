"""Sends apps' mail through the server's SMTP account, or keeps it in their outboxes."""
