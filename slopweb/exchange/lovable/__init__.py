"""Lovable's chats, in the shapes that add-ons and its API have been seen to give them."""
