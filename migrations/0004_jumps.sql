-- `seq` jumps ahead after each start of Postgres; see storage/jumps.py.
DROP TABLE factbus.origin;
DROP MATERIALIZED VIEW factbus.this_copy;

-- The table's file stands for a dump that is restored into a running server.
CREATE FUNCTION factbus.this_start() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())::text || ' ' || pg_relation_filepath('factbus.spaces')
$$;

ALTER TABLE factbus.spaces
    ADD start text NOT NULL DEFAULT factbus.this_start(),  -- under which the space was last written
    ADD skipped bigint NOT NULL DEFAULT 0;  -- the numbers that `seq` has jumped over

-- What is being upgraded may itself be a restored backup.
UPDATE factbus.spaces SET start = '' WHERE seq > 0;
