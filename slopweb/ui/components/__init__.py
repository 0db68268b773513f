"""The pieces that pages are made of. Their looks are in assets/styles."""
