"""The pages, one module for each route."""
