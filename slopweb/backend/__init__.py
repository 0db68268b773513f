"""The apps' backend: PostgreSQL, and a sidecar that speaks Supabase's protocols."""
