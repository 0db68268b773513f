-- What apps use of pg_cron and pg_net. slopweb runs the jobs and sends the requests: schedules.py.
CREATE SCHEMA cron;
CREATE SCHEMA net;

CREATE TABLE cron.job (
  jobid bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  jobname text UNIQUE,
  schedule text NOT NULL CONSTRAINT "is_a_cron_line, such as 0 8 * * *" CHECK (
    schedule ~* '^\s*([\w*/,$-]+(\s+[\w*/,$-]+){4}|@(hourly|daily|weekly|monthly|yearly)|[1-5]?\d seconds?)\s*$'
  ),
  command text NOT NULL,
  active boolean NOT NULL DEFAULT true,
  changed_at timestamptz NOT NULL DEFAULT now()
);

CREATE FUNCTION cron.limit_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT count(*) FROM cron.job) > 50 THEN
    RAISE 'An app can have 50 schedules';
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER limit_jobs AFTER INSERT ON cron.job EXECUTE FUNCTION cron.limit_jobs();

-- The process that adds a tick's row is the one that runs it.
CREATE TABLE cron.job_run_details (
  runid bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  jobid bigint NOT NULL,
  tick timestamptz NOT NULL,
  is_rehearsal boolean NOT NULL,
  status text NOT NULL,
  return_message text NOT NULL DEFAULT '',
  start_time timestamptz NOT NULL DEFAULT now(),
  end_time timestamptz,
  UNIQUE (jobid, tick)
);

CREATE FUNCTION cron.schedule(job_name text, schedule text, command text) RETURNS bigint
LANGUAGE sql AS $$
  INSERT INTO cron.job (jobname, schedule, command) VALUES ($1, $2, $3)
  ON CONFLICT (jobname) DO UPDATE SET schedule = $2, command = $3, changed_at = now()
  RETURNING jobid
$$;
CREATE FUNCTION cron.schedule(schedule text, command text) RETURNS bigint LANGUAGE sql AS $$
  SELECT cron.schedule(NULL, $1, $2)
$$;
CREATE FUNCTION cron.unschedule(job_id bigint) RETURNS boolean LANGUAGE sql AS $$
  WITH gone AS (DELETE FROM cron.job WHERE jobid = $1 RETURNING 1) SELECT count(*) > 0 FROM gone
$$;
CREATE FUNCTION cron.unschedule(job_name text) RETURNS boolean LANGUAGE sql AS $$
  WITH gone AS (DELETE FROM cron.job WHERE jobname = $1 RETURNING 1) SELECT count(*) > 0 FROM gone
$$;

-- It is unlogged, as in pg_net, so that a restored backup does not send its requests again.
CREATE UNLOGGED TABLE net.http_request_queue (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  runid bigint DEFAULT nullif(current_setting('cron.runid', true), '')::bigint,
  method text NOT NULL,
  url text NOT NULL,
  params jsonb,
  headers jsonb,
  body jsonb
);

CREATE FUNCTION net.http_post(
  url text, body jsonb DEFAULT '{}', params jsonb DEFAULT '{}', headers jsonb DEFAULT '{}',
  timeout_milliseconds int DEFAULT 5000
) RETURNS bigint LANGUAGE sql AS $$
  SELECT pg_stat_force_next_flush(); -- The scheduler goes by these counts.
  INSERT INTO net.http_request_queue (method, url, body, params, headers)
  VALUES ('POST', $1, $2, $3, $4) RETURNING id
$$;
CREATE FUNCTION net.http_get(
  url text, params jsonb DEFAULT '{}', headers jsonb DEFAULT '{}',
  timeout_milliseconds int DEFAULT 5000
) RETURNS bigint LANGUAGE sql AS $$
  INSERT INTO net.http_request_queue (method, url, params, headers)
  VALUES ('GET', $1, $2, $3) RETURNING id
$$;
