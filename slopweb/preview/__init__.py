"""Files in, a running app or build errors out. An app's code is bundled here and never run."""
