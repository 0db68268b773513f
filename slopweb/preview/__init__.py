"""Bundles an app's files into a preview, or into build errors. The app's code never runs here."""
