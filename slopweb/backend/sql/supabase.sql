-- What apps expect of a Supabase project, beyond the tables of @supabase/lite.
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, authenticated, service_role;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON SEQUENCES TO anon, authenticated, service_role;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON FUNCTIONS TO anon, authenticated, service_role;
GRANT USAGE ON SCHEMA auth, storage TO anon, authenticated, service_role;
GRANT SELECT, INSERT, UPDATE, DELETE ON storage.buckets, storage.objects TO anon, authenticated;

CREATE PUBLICATION supabase_realtime;

CREATE FUNCTION auth.jwt() RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT coalesce(nullif(current_setting('request.jwt.claims', true), ''), '{}')::jsonb
$$;
CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT (auth.jwt() ->> 'sub')::uuid
$$;
CREATE FUNCTION auth.role() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT coalesce(auth.jwt() ->> 'role', nullif(current_setting('request.jwt.claim.role', true), ''))
$$;
CREATE FUNCTION auth.email() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT auth.jwt() ->> 'email'
$$;

-- @supabase/lite writes these objects as JSON strings, in which `->> 'name'` finds nothing.
CREATE FUNCTION auth.unwrap_json() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY TG_ARGV LOOP
    IF jsonb_typeof(to_jsonb(NEW) -> name) = 'string' THEN
      NEW := jsonb_populate_record(NEW, jsonb_build_object(name, (to_jsonb(NEW) ->> name)::jsonb));
    END IF;
  END LOOP;
  RETURN NEW;
END $$;

-- Triggers fire in the order of their names, and these must come before an app's own.
CREATE TRIGGER " unwrap" BEFORE INSERT OR UPDATE ON auth.users
  FOR EACH ROW EXECUTE FUNCTION auth.unwrap_json('raw_user_meta_data', 'raw_app_meta_data');
CREATE TRIGGER " unwrap" BEFORE INSERT OR UPDATE ON auth.identities
  FOR EACH ROW EXECUTE FUNCTION auth.unwrap_json('identity_data');
CREATE TRIGGER " unwrap" BEFORE INSERT OR UPDATE ON storage.objects
  FOR EACH ROW EXECUTE FUNCTION auth.unwrap_json('metadata', 'user_metadata');
