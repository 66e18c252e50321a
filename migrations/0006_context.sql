-- A row of `vectors` holds a fact's or a turn's reading; see retrieval/readings.py.
ALTER TABLE factbus.vectors ADD labels bytea;  -- null until its backfill has run

-- What a request to forget has taken out of every read, so that an admin can put it back.
CREATE TABLE factbus.hidden (
    space text COLLATE "C" NOT NULL,
    request text COLLATE "C" NOT NULL,  -- its receipt
    erasure_keys text[] NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (space, request)
);

INSERT INTO factbus.backfills (space, name, total)
SELECT space, 'dates', count(*) FROM factbus.claims GROUP BY space;

INSERT INTO factbus.backfills (space, name, total)
SELECT name, 'embed', (SELECT count(*) FROM factbus.facts WHERE space = s.name AND own AND live)
FROM factbus.spaces s WHERE embedder IS NOT NULL
ON CONFLICT DO NOTHING;
