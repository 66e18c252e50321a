-- Long work that the jobs workers do a step at a time. A row goes when its work is done.
CREATE TABLE factbus.backfills (
    space text NOT NULL REFERENCES factbus.spaces,
    name text NOT NULL,
    position text NOT NULL DEFAULT '',  -- where the next step starts; each kind of backfill has its own form
    done bigint NOT NULL DEFAULT 0,
    total bigint NOT NULL,
    PRIMARY KEY (space, name)
);

-- Gateways look for new vectors when this has changed.
ALTER TABLE factbus.spaces ADD vector_saves bigint NOT NULL DEFAULT 0;
