"""Opens, uses and checks an app, in a headless browser and a type checker."""
