-- Messages become readable as turns.
ALTER TABLE factbus.messages
    ADD at timestamptz,
    ADD future_at timestamptz,  -- the time that it stated, if that was still to come
    ADD assistant boolean NOT NULL DEFAULT false,
    ADD seq bigint,             -- of the change that told of it; it is no turn until it has one
    ADD keywords integer[];     -- hashed, and only for words that no fact stands for
UPDATE factbus.messages
SET at = (body->'message'->>'at')::timestamptz, assistant = body->'message'->>'role' IS NOT DISTINCT FROM 'assistant'
WHERE speaker IS NOT NULL;

DROP INDEX factbus.messages_by_speaker, factbus.messages_by_group;
CREATE INDEX messages_by_speaker ON factbus.messages (speaker, space, seq);
CREATE INDEX messages_by_group ON factbus.messages (chat, space, seq) WHERE chat <> speaker;
CREATE INDEX messages_by_time ON factbus.messages (chat, space, at);
CREATE INDEX messages_from_future ON factbus.messages (space, at) WHERE future_at IS NOT NULL;
CREATE INDEX turns_of_assistants ON factbus.messages (space, at) WHERE assistant AND keywords IS NOT NULL;
CREATE INDEX turns_by_seq ON factbus.messages (space, seq) WHERE keywords IS NOT NULL;

-- What a turn must not repeat, should it arrive late; see memory/echoes.py.
CREATE TABLE factbus.removed_words (
    space text COLLATE "C" NOT NULL,
    home text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,  -- a digest of the keywords
    keywords integer[] NOT NULL,
    needed integer NOT NULL,
    forgotten boolean NOT NULL,
    said_at timestamptz NOT NULL,
    removed_at timestamptz NOT NULL,
    erasure_keys text[] NOT NULL,
    PRIMARY KEY (space, home, id)
);
CREATE INDEX removed_words_by_time ON factbus.removed_words (space, home, removed_at);

-- A removal blanks the changes that told of what was removed.
ALTER TABLE factbus.changes ADD fact text COLLATE "C";  -- the id of the fact whose words it holds
UPDATE factbus.changes SET fact = body->'fact'->>'id' WHERE body->'fact'->>'key' <> '';
CREATE INDEX changes_by_fact ON factbus.changes (fact) WHERE fact IS NOT NULL;

-- The latest time at which the space was written to. If it lies ahead, the clock has been set back.
ALTER TABLE factbus.spaces ADD written_at timestamptz NOT NULL DEFAULT '-infinity';

-- The zone that a handle's relative dates are read in.
CREATE TABLE factbus.zones (
    space text COLLATE "C" NOT NULL,
    handle text COLLATE "C" NOT NULL,
    chosen boolean NOT NULL,  -- set through the API, rather than last seen on a message
    zone text NOT NULL,       -- a name such as Europe/Oslo, or an offset such as -08:00
    at timestamptz NOT NULL,
    PRIMARY KEY (space, handle, chosen)
);

-- The keys of handles and groups that version 0.1 stored under another spelling.
CREATE TABLE factbus.spellings (
    space text NOT NULL,
    key text NOT NULL,
    usual_key text NOT NULL,
    PRIMARY KEY (space, key)
);

-- `repair` runs before any process starts its work, and `turns` on the jobs workers.
INSERT INTO factbus.backfills (space, name, total)
SELECT s.name, job, (SELECT count(*) FROM factbus.messages WHERE space = s.name)
FROM factbus.spaces s, unnest(ARRAY['repair', 'turns']) job
WHERE EXISTS (SELECT FROM factbus.messages WHERE space = s.name) OR s.seq > 0;
