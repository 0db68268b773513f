"""What the model is told of attachments, and the ways by which they get into the app."""
