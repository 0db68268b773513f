-- slopweb's own tables in an app's database. No visitor's role may use this schema.
CREATE SCHEMA slopweb;

CREATE TABLE slopweb.state (
  -- Changes with each migration, which tells every process to read the schema again.
  schema_stamp uuid NOT NULL DEFAULT gen_random_uuid(),
  confirms_email boolean NOT NULL DEFAULT false,
  -- The open tables and views that the owner has said are meant to be so.
  meant_open text[] NOT NULL DEFAULT '{}',
  -- In a snapshot, why it was taken, and for what.
  reason text NOT NULL DEFAULT '',
  occasion text NOT NULL DEFAULT '',
  -- Changes are announced only while some process has listeners.
  listened_until timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO slopweb.state DEFAULT VALUES;

CREATE TABLE slopweb.migrations (
  path text PRIMARY KEY,
  digest text NOT NULL,
  applied_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE slopweb.outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  sent_at timestamptz NOT NULL DEFAULT now(),
  recipient text NOT NULL,
  subject text NOT NULL,
  body text NOT NULL,
  html text NOT NULL,
  -- It goes from new to sending, and then to kept, sent or failed.
  status text NOT NULL,
  failure text NOT NULL DEFAULT ''
);

CREATE FUNCTION slopweb.add_mail(recipient text, subject text, body text, html text, status text)
RETURNS bigint LANGUAGE sql AS $$
  DELETE FROM slopweb.outbox WHERE id <= (SELECT max(id) - 999 FROM slopweb.outbox);
  INSERT INTO slopweb.outbox (recipient, subject, body, html, status)
  VALUES ($1, $2, $3, $4, $5) RETURNING id
$$;

CREATE TABLE slopweb.function_log (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL,
  function text NOT NULL,
  level text NOT NULL,
  text text NOT NULL
);

CREATE UNLOGGED TABLE slopweb.attempts (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  subject text NOT NULL,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON slopweb.attempts (subject);

-- The bytes of `storage.objects`. They are written before their row, and go when it lets go of them.
CREATE TABLE slopweb.files (
  bucket text,
  name text,
  etag text,
  media_type text NOT NULL,
  cache_control text NOT NULL,
  changed_at timestamptz NOT NULL DEFAULT now(),
  content bytea NOT NULL,
  PRIMARY KEY (bucket, name, etag)
);
CREATE VIEW slopweb.stored AS
  SELECT o.id, f.* FROM storage.objects o
  JOIN slopweb.files f ON (f.bucket, f.name, f.etag) = (o.bucket_id, o.name, o.metadata ->> 'eTag');

CREATE FUNCTION slopweb.delete_file() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  DELETE FROM slopweb.files
  WHERE (bucket, name, etag) = (OLD.bucket_id, OLD.name, OLD.metadata ->> 'eTag')
    AND (bucket, name, etag) IS DISTINCT FROM (NEW.bucket_id, NEW.name, NEW.metadata ->> 'eTag');
  RETURN NULL;
END $$;
CREATE TRIGGER delete_file AFTER UPDATE OR DELETE ON storage.objects
  FOR EACH ROW EXECUTE FUNCTION slopweb.delete_file();

-- The bytes that count towards an app's limit.
CREATE FUNCTION slopweb.size() RETURNS bigint LANGUAGE sql AS $$
  SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
  WHERE relkind IN ('r', 'm') AND (oid >= 16384 OR relname = 'pg_largeobject')
$$;

-- A value that changes when the schema does. Temporary tables do not count.
CREATE FUNCTION slopweb.schema_digest() RETURNS text LANGUAGE sql AS $$
  WITH relations AS (SELECT * FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't')
  SELECT md5(string_agg(fact, ' ' ORDER BY fact)) FROM (
    SELECT concat(oid, relname, relnamespace, relrowsecurity, relacl, reloptions) FROM relations
    UNION ALL SELECT a.xmin::text FROM pg_attribute a JOIN relations r ON r.oid = attrelid
    UNION ALL SELECT c.xmin::text FROM pg_constraint c JOIN relations r ON r.oid = conrelid
    UNION ALL SELECT w.xmin::text FROM pg_rewrite w JOIN relations r ON r.oid = ev_class
    UNION ALL SELECT xmin::text FROM pg_namespace WHERE nspname !~ '^pg_'
    UNION ALL SELECT xmin::text FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin::text FROM pg_policy
    UNION ALL SELECT xmin::text FROM pg_trigger
    UNION ALL SELECT xmin::text FROM pg_enum
    UNION ALL SELECT xmin::text FROM pg_default_acl
    UNION ALL SELECT xmin::text FROM pg_publication_rel
  ) AS facts (fact)
$$;

-- Runs at the end of each migration, in its transaction.
CREATE FUNCTION slopweb.finish_migration() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  one record;
BEGIN
  -- On Supabase the owner bypasses row-level security even where it is forced.
  FOR one IN SELECT oid::regclass AS name FROM pg_class WHERE relforcerowsecurity LOOP
    EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', one.name);
  END LOOP;

  FOR one IN
    WITH published AS (
      SELECT format('%I.%I', schemaname, tablename)::regclass AS name
      FROM pg_publication_tables WHERE pubname = 'supabase_realtime'
    ), announcing AS (SELECT tgrelid::regclass AS name FROM pg_trigger WHERE tgname = 'announce_change')
    SELECT name, published.name IS NOT NULL AS is_wanted
    FROM published FULL JOIN announcing USING (name)
    WHERE published.name IS NULL OR announcing.name IS NULL
  LOOP
    EXECUTE format(CASE WHEN one.is_wanted
      THEN 'CREATE TRIGGER announce_change AFTER INSERT OR UPDATE OR DELETE ON %s
            FOR EACH ROW EXECUTE FUNCTION slopweb.announce_change()'
      ELSE 'DROP TRIGGER announce_change ON %s' END, one.name);
  END LOOP;

  UPDATE slopweb.state SET schema_stamp = DEFAULT;
END $$;
