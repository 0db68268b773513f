-- Changes, broadcasts and presence reach every process through this table. NOTIFY carries only the
-- id, as its payload is short, and as a listener that reconnects reads what it missed from here.
CREATE UNLOGGED TABLE slopweb.messages (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  body jsonb NOT NULL
);

CREATE FUNCTION slopweb.announce(body jsonb) RETURNS void LANGUAGE sql AS $$
  WITH message AS (INSERT INTO slopweb.messages (body) VALUES (body) RETURNING id)
  SELECT pg_notify('slopweb', id::text) FROM message
$$;

CREATE FUNCTION slopweb.announce_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  IF (SELECT listened_until > now() FROM slopweb.state) THEN
    PERFORM slopweb.announce(jsonb_build_object(
      'kind', 'change', 'schema', TG_TABLE_SCHEMA, 'table', TG_TABLE_NAME, 'type', TG_OP,
      'at', now(), 'record', to_jsonb(NEW), 'old', to_jsonb(OLD)
    ));
  END IF;
  RETURN NULL;
END $$;

-- The condition that a table's policies put on a role's reading.
CREATE FUNCTION slopweb.read_condition(relation regclass, reader text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN reader = 'service_role' OR NOT (SELECT relrowsecurity FROM pg_class WHERE oid = relation)
    THEN 'true'
    ELSE format('(%s) AND %s',
      coalesce(string_agg(condition, ' OR ') FILTER (WHERE polpermissive), 'false'),
      coalesce(string_agg(condition, ' AND ') FILTER (WHERE NOT polpermissive), 'true'))
  END
  FROM pg_policy, LATERAL (SELECT '(' || pg_get_expr(polqual, polrelid) || ')') AS _ (condition)
  WHERE polrelid = relation AND polcmd IN ('r', '*') AND polroles && ARRAY[0, reader::regrole]::oid[]
$$;

-- A listener's filter as a condition. One on a column that it cannot read matches nothing.
CREATE FUNCTION slopweb.filter_condition(filter jsonb, readable text[]) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(string_agg(CASE WHEN name = ANY (readable)
    THEN format('%s (%I %s)', CASE WHEN negated THEN 'NOT' END, name, CASE operator
      WHEN 'in' THEN format('= ANY (%L)', operands)
      WHEN 'is' THEN 'IS ' || substring(operands[1] FROM '^(?:null|true|false|unknown)$')
      ELSE format('%s %L', '{
        "eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "like": "LIKE",
        "ilike": "ILIKE", "match": "~", "imatch": "~*", "isdistinct": "IS DISTINCT FROM"
      }'::jsonb ->> operator, operands[1])
    END) ELSE 'false' END, ' AND '), 'true')
  FROM jsonb_to_recordset(filter) AS _ (name text, negated boolean, operator text, operands text[])
$$;

-- Says which listeners may see a change, and which columns of its new and its old row. A listener is
-- `{role, filter, claims}`. The policies are applied to the row as it was changed, so a deletion
-- too reaches only those who could read the row.
CREATE FUNCTION slopweb.audience(message uuid, listeners jsonb)
RETURNS TABLE (places int[], columns text[], old_columns text[]) LANGUAGE plpgsql AS $$
DECLARE
  change jsonb := (SELECT body FROM slopweb.messages WHERE id = message);
  relation regclass := to_regclass(format('%I.%I', change ->> 'schema', change ->> 'table'));
  is_whole boolean := (SELECT relreplident = 'f' FROM pg_class WHERE oid = relation);
  latest jsonb := change -> CASE change ->> 'type' WHEN 'DELETE' THEN 'old' ELSE 'record' END;
  alike record;
  key_columns text[];
  query text;
  sees boolean;
  sees_old boolean;
  with_old int[];
  without_old int[];
BEGIN
  FOR alike IN
    SELECT one ->> 'role' AS role, one -> 'filter' AS filter,
      array_agg(place::int - 1) AS places, array_agg(one ->> 'claims') AS claims
    FROM jsonb_array_elements(listeners) WITH ORDINALITY AS _ (one, place)
    WHERE has_schema_privilege(one ->> 'role', change ->> 'schema', 'USAGE')
    GROUP BY 1, 2
  LOOP
    SELECT array_agg(attname), array_agg(attname) FILTER (WHERE attnum = ANY (indkey))
    INTO columns, key_columns
    FROM pg_attribute LEFT JOIN pg_index ON indrelid = attrelid AND indisprimary
    WHERE attrelid = relation AND attnum > 0 AND has_column_privilege(alike.role, relation, attnum, 'SELECT');
    CONTINUE WHEN columns IS NULL;
    query := format('SELECT %s AND %s FROM jsonb_populate_record(NULL::%s, $1) AS %I',
      slopweb.read_condition(relation, alike.role), slopweb.filter_condition(alike.filter, columns),
      relation, change ->> 'table');
    with_old := '{}';
    without_old := '{}';

    FOR n IN 1 .. cardinality(alike.places) LOOP
      BEGIN
        PERFORM set_config('role', alike.role, true), set_config('request.jwt.claims', alike.claims[n], true);
        EXECUTE query INTO sees USING latest;
        sees_old := sees AND is_whole AND change ->> 'type' <> 'INSERT';
        IF sees_old THEN
          EXECUTE query INTO sees_old USING change -> 'old';
        END IF;
        IF sees_old THEN
          with_old := with_old || alike.places[n];
        ELSIF sees THEN
          without_old := without_old || alike.places[n];
        END IF;
      EXCEPTION WHEN others THEN
        NULL; -- A policy or a filter that fails lets nothing through.
      END;
    END LOOP;
    PERFORM set_config('role', 'slopweb_owner', true);
    RETURN QUERY VALUES (with_old, columns, columns), (without_old, columns, coalesce(key_columns, '{}'));
  END LOOP;
END $$;
