-- Portable between SQLite and PostgreSQL: ids come from counters, and times are Unix milliseconds, 0 for never.

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

-- All that a source sent together, without the repeats.
CREATE TABLE event_batches (
    number   BIGINT PRIMARY KEY,
    stamp    BIGINT NOT NULL,
    filed_to BIGINT NOT NULL, -- the last batch whose ids were then all in event_ids
    source   TEXT NOT NULL,
    at       BIGINT NOT NULL, -- when it came
    size     BIGINT NOT NULL,
    body     TEXT NOT NULL    -- a JSON list
);

CREATE TABLE event_ids (
    event TEXT PRIMARY KEY -- SOURCE/ID
) WITHOUT ROWID;

CREATE TABLE incidents (
    id            BIGINT PRIMARY KEY,
    source        TEXT NOT NULL,
    scope         TEXT NOT NULL,
    owner         TEXT NOT NULL,
    cause         TEXT NOT NULL,
    resource      TEXT NOT NULL,
    example       TEXT NOT NULL,
    first_at      BIGINT NOT NULL,
    last_at       BIGINT NOT NULL,
    waiting_since BIGINT NOT NULL DEFAULT 0, -- 0 for one that events make
    resolved_at   BIGINT NOT NULL DEFAULT 0,
    counted_at    BIGINT NOT NULL,           -- when its message was last given a new count
    stale         BIGINT NOT NULL DEFAULT 0  -- 1 if errors have come since
);
CREATE UNIQUE INDEX incidents_open ON incidents (source, scope, owner, cause, resource) WHERE resolved_at = 0;

CREATE TABLE incident_lines (
    incident     BIGINT NOT NULL REFERENCES incidents (id),
    region       TEXT NOT NULL,
    subject      TEXT NOT NULL,
    errors       BIGINT NOT NULL,
    stated_limit BIGINT,
    stated_at    BIGINT NOT NULL,
    last_at      BIGINT NOT NULL DEFAULT 0,
    outcome      TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (incident, region, subject)
);

-- The alarms that are firing, and the incidents that they keep open.
CREATE TABLE holds (
    source   TEXT NOT NULL,
    id       TEXT NOT NULL,
    incident BIGINT NOT NULL REFERENCES incidents (id),
    until_at BIGINT NOT NULL,
    PRIMARY KEY (source, id)
);

CREATE TABLE mutes (
    source   TEXT NOT NULL,
    scope    TEXT NOT NULL,
    owner    TEXT NOT NULL,
    cause    TEXT NOT NULL,
    resource TEXT NOT NULL,
    until_at BIGINT NOT NULL,
    person   TEXT NOT NULL,
    PRIMARY KEY (source, scope, owner, cause, resource)
);

CREATE TABLE requests (
    id          BIGINT PRIMARY KEY,
    source      TEXT NOT NULL,
    requester   TEXT NOT NULL,
    place       TEXT NOT NULL,
    incident    BIGINT NOT NULL,
    state       TEXT NOT NULL,
    revision    BIGINT NOT NULL,
    steps       BIGINT NOT NULL,
    reminded_at BIGINT NOT NULL DEFAULT 0,
    delivery    TEXT NOT NULL DEFAULT '{}',
    polled_at   BIGINT NOT NULL DEFAULT 0 -- 0 while there is nothing to poll
);
CREATE INDEX requests_state ON requests (state);

CREATE TABLE revisions (
    request BIGINT NOT NULL REFERENCES requests (id),
    number  BIGINT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (request, number)
);

CREATE TABLE steps (
    request  BIGINT NOT NULL REFERENCES requests (id),
    number   BIGINT NOT NULL,
    at       BIGINT NOT NULL,
    person   TEXT NOT NULL,
    action   TEXT NOT NULL,
    revision BIGINT NOT NULL,
    note     TEXT NOT NULL,
    PRIMARY KEY (request, number)
);

-- The values that open requests would change. The key is what allows one request for each.
CREATE TABLE targets (
    target  TEXT PRIMARY KEY,
    request BIGINT NOT NULL REFERENCES requests (id)
);

CREATE TABLE messages (
    id            BIGINT PRIMARY KEY,
    destination   TEXT NOT NULL,
    name          TEXT NOT NULL,
    thread        BIGINT NOT NULL, -- the id of the bot's first message in it
    root          TEXT NOT NULL,   -- the chat's id of the message that starts the thread, once that is known
    place         TEXT NOT NULL,
    mark          TEXT NOT NULL,
    body          TEXT NOT NULL,
    version       BIGINT NOT NULL DEFAULT 1,
    tried_at      BIGINT NOT NULL DEFAULT 0,
    tried_version BIGINT NOT NULL DEFAULT 0,
    chat_id       TEXT NOT NULL DEFAULT '',
    sent_body     TEXT NOT NULL DEFAULT '',
    sent_version  BIGINT NOT NULL DEFAULT 0,
    UNIQUE (name, destination)
);
CREATE INDEX messages_thread ON messages (thread);
CREATE INDEX messages_root ON messages (root);

-- What people have said to the bot. An answered row keeps only its key, by which a repeat is known.
CREATE TABLE inbox (
    id           BIGINT PRIMARY KEY,
    chat_key     TEXT NOT NULL UNIQUE,
    conversation BIGINT NOT NULL,
    at           BIGINT NOT NULL,
    body         TEXT NOT NULL
);
CREATE INDEX inbox_unanswered ON inbox (conversation, id) WHERE body <> '';

CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE work (
    kind          TEXT NOT NULL,
    record        BIGINT NOT NULL,
    wanted        BIGINT NOT NULL,
    delivered     BIGINT NOT NULL DEFAULT 0,
    claimed_until BIGINT NOT NULL DEFAULT 0,
    sweep_after   BIGINT NOT NULL,
    failures      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, record)
);
CREATE INDEX work_lagging ON work (sweep_after) WHERE wanted > delivered;

-- A machine's labels and taints. used_at is at most a day before the last sample that has it.
CREATE TABLE profiles (
    digest  BIGINT PRIMARY KEY,
    used_at BIGINT NOT NULL,
    body    TEXT NOT NULL
);

CREATE TABLE fleets (
    digest    BIGINT PRIMARY KEY,
    used_at   BIGINT NOT NULL,
    resources TEXT NOT NULL,
    profiles  BYTEA NOT NULL -- their digests, as varints
);

CREATE TABLE samples (
    source      TEXT NOT NULL,
    at          BIGINT NOT NULL,
    upper_bound BOOLEAN NOT NULL,
    cells       BIGINT NOT NULL, -- what it takes in memory
    fleet       BIGINT NOT NULL,
    amounts     BYTEA NOT NULL,  -- varints in MiB, millicores or ones: a row for each profile, a column for each resource
    PRIMARY KEY (source, at)
);

-- One ending has a row for what ended, and one for each of its owners.
CREATE TABLE endings (
    source    TEXT NOT NULL,
    name      TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    id        TEXT NOT NULL,
    at        BIGINT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (source, name, namespace, kind, id)
);
CREATE INDEX endings_of_job ON endings (source, name, namespace, kind, at);
CREATE INDEX endings_at ON endings (at);

CREATE TABLE watches (
    source  TEXT NOT NULL,
    subject TEXT NOT NULL,
    person  TEXT NOT NULL,
    id      BIGINT NOT NULL UNIQUE,
    place   TEXT NOT NULL,
    since   BIGINT NOT NULL,
    started BOOLEAN NOT NULL,
    run     TEXT NOT NULL,
    PRIMARY KEY (source, subject, person)
);

CREATE TABLE leases (
    name     TEXT PRIMARY KEY,
    holder   TEXT NOT NULL,
    until_at BIGINT NOT NULL
);
