"""The demo: a scripted model that builds one app through the real adapter, tools and bundler."""
