"""Moves an app whose backend is a Supabase project elsewhere onto slopweb's own backend."""
