-- The roles that all apps share. None can log in, or connect to any database: an app's own logins
-- do that, and then take one of these.
DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['slopweb_owner', 'anon', 'authenticated', 'service_role'] LOOP
    IF to_regrole(name) IS NULL THEN
      EXECUTE format('CREATE ROLE %I', name);
    END IF;
  END LOOP;
END $$;

-- Row-level security does not apply to a table's owner. BYPASSRLS would take a superuser.
GRANT slopweb_owner TO service_role, current_user;
