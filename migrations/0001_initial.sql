-- Keys (reader, home, topic, slot, ids) are digests; see memory/audiences.py and memory/slots.py.
-- Bodies are json, not jsonb, so that a value comes back exactly as it was written.
-- Every write to a space's memory first locks its row in spaces.

CREATE TABLE factbus.spaces (
    name text PRIMARY KEY CHECK (name ~ '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'),
    seq bigint NOT NULL DEFAULT 0,      -- of the newest change
    trimmed bigint NOT NULL DEFAULT 0,  -- changes up to here have left the log
    regrouped bigint NOT NULL DEFAULT 0,  -- counts changes to handles, which gateways cache
    watermarked boolean NOT NULL DEFAULT false,
    embedder text,
    indexed bigint NOT NULL DEFAULT 0,  -- facts up to here have that embedder's vectors
    CHECK (trimmed <= seq AND indexed <= seq)
);
INSERT INTO factbus.spaces (name) VALUES ('default');

-- These differ after a dump is restored, which copies a table but computes a view anew.
CREATE MATERIALIZED VIEW factbus.this_copy AS SELECT gen_random_uuid() AS id;
CREATE TABLE factbus.origin AS TABLE factbus.this_copy;

CREATE TABLE factbus.agents (
    space text NOT NULL REFERENCES factbus.spaces,
    name text NOT NULL CHECK (name <> 'broadcast'),
    display_name text NOT NULL,
    profile json NOT NULL DEFAULT '{}',
    version integer NOT NULL DEFAULT 0,
    PRIMARY KEY (space, name)
);

CREATE TABLE factbus.tokens (
    id text PRIMARY KEY,
    hash text COLLATE "C" NOT NULL UNIQUE,  -- SHA-256, in hex
    space text NOT NULL,
    agent text NOT NULL,
    role text NOT NULL CHECK (role IN ('agent', 'adapter', 'admin')),
    place json CHECK (place IS NULL OR role <> 'admin'),
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    FOREIGN KEY (space, agent) REFERENCES factbus.agents
);

-- Linked handles only: any other handle is its own person.
CREATE TABLE factbus.handles (
    space text NOT NULL REFERENCES factbus.spaces,
    handle text NOT NULL,
    person text[] NOT NULL CHECK (handle = ANY (person) AND cardinality(person) > 1),
    PRIMARY KEY (space, handle)
);

CREATE TABLE factbus.messages (
    space text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    speaker text COLLATE "C",  -- null once erased
    chat text COLLATE "C",
    status text NOT NULL CHECK (status IN ('noise', 'no_facts', 'stored', 'failed')),
    body json NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE INDEX messages_by_speaker ON factbus.messages (speaker, space);
CREATE INDEX messages_by_group ON factbus.messages (chat, space) WHERE chat <> speaker;
CREATE INDEX messages_failed ON factbus.messages (space, id) WHERE status = 'failed';

CREATE TABLE factbus.claims (
    space text COLLATE "C" NOT NULL,
    home text COLLATE "C" NOT NULL,
    topic text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    speaker text COLLATE "C",
    chat text COLLATE "C",
    asker text COLLATE "C",
    body json NOT NULL,
    PRIMARY KEY (space, home, topic, id)
);
-- For erasure, which finds the other claims by their home.
CREATE INDEX claims_by_speaker ON factbus.claims (speaker, space) WHERE speaker <> home;
CREATE INDEX claims_by_asker ON factbus.claims (asker, space) WHERE asker IS NOT NULL;
CREATE INDEX claims_by_group ON factbus.claims (chat, space) WHERE chat <> home;

-- The folded claims, as each reader sees them; see memory/views.py.
CREATE TABLE factbus.facts (
    space text COLLATE "C" NOT NULL,
    reader text COLLATE "C" NOT NULL,
    topic text COLLATE "C" NOT NULL,
    slot text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    own boolean NOT NULL,
    live boolean NOT NULL,
    shown boolean NOT NULL CHECK (live OR NOT shown),
    seq bigint NOT NULL,
    expires_at timestamptz,
    object text COLLATE "C",  -- set when the fact is an edge of the knowledge graph
    state json NOT NULL,
    PRIMARY KEY (space, reader, topic, slot)
);
CREATE INDEX facts_by_id ON factbus.facts (id);
CREATE INDEX facts_by_seq ON factbus.facts (space, seq) WHERE own AND live;
CREATE INDEX facts_expiring ON factbus.facts (expires_at) WHERE own AND live AND expires_at IS NOT NULL;
CREATE INDEX edges_out ON factbus.facts (space, reader, topic) WHERE object IS NOT NULL;
CREATE INDEX edges_in ON factbus.facts (object, space, reader, substr(topic, 25, 24)) WHERE object IS NOT NULL;

-- One row for each live fact.
CREATE TABLE factbus.tiers (
    space text COLLATE "C" NOT NULL,
    slot text COLLATE "C" NOT NULL,
    audience text NOT NULL,
    topic text NOT NULL,
    tier text NOT NULL CHECK (tier IN ('hot', 'warm', 'cold')),
    pinned boolean NOT NULL,
    used_at timestamptz NOT NULL,
    PRIMARY KEY (space, slot)
);
CREATE INDEX tiers_by_use ON factbus.tiers (tier, used_at) WHERE tier <> 'cold' AND NOT pinned;

CREATE TABLE factbus.vectors (
    space text COLLATE "C" NOT NULL,
    slot text COLLATE "C" NOT NULL,
    embedder text NOT NULL,
    vector bytea NOT NULL,  -- little-endian float16
    PRIMARY KEY (space, slot)
);

CREATE TABLE factbus.changes (
    space text COLLATE "C" NOT NULL,
    seq bigint NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL,
    readers text[] NOT NULL,
    about text[] NOT NULL,
    route json NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (space, seq)
);

-- What was said up to `at` under this key was erased or forgotten, and is refused if it comes again.
CREATE TABLE factbus.watermarks (
    space text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (space, key)
);

-- A command takes effect once because its reply commits with it.
CREATE TABLE factbus.replies (
    space text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    about text[] NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (space, key)
);
CREATE INDEX replies_by_age ON factbus.replies (at);

CREATE TABLE factbus.audit (
    space text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    id text COLLATE "C" NOT NULL,
    agent text NOT NULL,
    action text NOT NULL,
    category text COLLATE "C",  -- digests, since names ignore case
    key text COLLATE "C",
    about text[] NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (space, at, id)
);
CREATE INDEX audit_by_key ON factbus.audit (key, space, at);
CREATE INDEX audit_conflicts ON factbus.audit (space, at) WHERE action = 'conflict_resolution';

CREATE TABLE factbus.inbox (
    space text COLLATE "C" NOT NULL,
    recipient text NOT NULL,
    id text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    read boolean NOT NULL,
    about text[] NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (space, recipient, id),
    FOREIGN KEY (space, recipient) REFERENCES factbus.agents
);
CREATE INDEX inbox_by_age ON factbus.inbox (space, recipient, read, at);
