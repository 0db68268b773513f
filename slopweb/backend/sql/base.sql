-- What only the server's administrator can make. A dump is restored on top of this.
ALTER SCHEMA public OWNER TO slopweb_owner;
CREATE SCHEMA extensions AUTHORIZATION slopweb_owner;
GRANT USAGE ON SCHEMA public, extensions TO anon, authenticated, service_role;

DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['pgcrypto', 'uuid-ossp', 'vector'] LOOP
    BEGIN
      EXECUTE format('CREATE EXTENSION %I SCHEMA extensions', name);
    EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege THEN
      NULL; -- A migration that needs it will say so.
    END;
  END LOOP;
END $$;
