-- The requester's accounts, as a JSON list. It is empty for a request of format 1 until the bot next starts.
ALTER TABLE requests ADD COLUMN accounts TEXT NOT NULL DEFAULT '[]';

ALTER TABLE mutes ADD COLUMN reason TEXT NOT NULL DEFAULT '';

CREATE TABLE comments (
    request  BIGINT NOT NULL REFERENCES requests (id),
    number   BIGINT NOT NULL,
    at       BIGINT NOT NULL,
    person   TEXT NOT NULL,
    revision BIGINT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (request, number)
);

-- A revision now stores the words for its settings. In format 1 all settings were HTCondor's.
UPDATE revisions SET body = '{"title":"' ||
    CASE
        WHEN body LIKE '%"name":"GROUP_QUOTA_%' THEN 'raise a group''s quota'
        WHEN body LIKE '%"name":"DEFRAG_%' THEN 'drain machines to make room for large jobs'
        WHEN body LIKE '%"name":"PREEMPTION%' OR body LIKE '%_PREEMPTION","rule"%' THEN 'make preemption work'
        ELSE ''
    END || '","places":{"central-manager":"the central manager","execute-hosts":"every execute host"},' || substr(body, 2)
WHERE body LIKE '%"changes":[{"kind":"setting"%';

-- A patch now stores its repository's style. In format 1 only Toolforge had one.
UPDATE revisions SET body = REPLACE(body, '"toolforge":true',
    '"style":{"title":"maintain-kubeusers: {summary}","trailers":["Bug: {ticket}"],"ticket_key":"version"}')
WHERE body LIKE '%"toolforge":true%';

-- In format 1, any note on one of these two steps stood for its caveat.
ALTER TABLE steps ADD COLUMN caveat TEXT NOT NULL DEFAULT '';
UPDATE steps SET caveat = 'effect-awaited' WHERE action = 'live' AND note <> '';
UPDATE steps SET caveat = 'values-missing' WHERE action = 'merged' AND note <> '';

-- The end of the mute that an incident's messages tell of; 0 if they tell of none.
ALTER TABLE incidents ADD COLUMN mute_told BIGINT NOT NULL DEFAULT 0;

-- How many of a minute's refusals only one feed has told of so far: the scheduler, or the cloud's log.
CREATE TABLE unpaired (
    incident  BIGINT NOT NULL,
    region    TEXT NOT NULL,
    feed      TEXT NOT NULL,
    at_minute BIGINT NOT NULL,
    events    BIGINT NOT NULL,
    PRIMARY KEY (incident, region, feed, at_minute)
);

-- blind is 1 while an incident's message lacks what only its source can add.
ALTER TABLE incidents ADD COLUMN blind BIGINT NOT NULL DEFAULT 0;
CREATE INDEX incidents_blind ON incidents (source) WHERE blind = 1;
CREATE INDEX incidents_of_cause ON incidents (source, cause, resource, id);

-- A line's first text. It is kept only until the line has been given its scope.
ALTER TABLE incident_lines ADD COLUMN example TEXT NOT NULL DEFAULT '';
CREATE INDEX incident_lines_stated ON incident_lines (incident, region, stated_limit, stated_at) WHERE stated_limit IS NOT NULL AND region <> '';

-- One message that stands for many incidents with the same cause.
CREATE TABLE summaries (
    id          BIGINT PRIMARY KEY,
    destination TEXT NOT NULL,
    begun_at    BIGINT NOT NULL,
    counted_at  BIGINT NOT NULL,          -- when its message was last brought up to date
    stale       BIGINT NOT NULL DEFAULT 0 -- 1 if one of its incidents has changed since
);

-- How an incident is told in a destination: in a message of its own, in a summary, or in both.
CREATE TABLE listings (
    incident    BIGINT NOT NULL,
    destination TEXT NOT NULL,
    own         BOOLEAN NOT NULL,
    summary     BIGINT NOT NULL, -- 0 for none
    PRIMARY KEY (incident, destination)
);
CREATE INDEX listings_destination ON listings (destination, incident);
CREATE INDEX listings_summary ON listings (summary, incident);
INSERT INTO listings (incident, destination, own, summary)
SELECT incidents.id, destination, TRUE, 0 FROM incidents JOIN messages ON name = 'I' || incidents.id WHERE resolved_at = 0;

-- When an attempt to send a message began that may have got through; 0 if none can have.
ALTER TABLE messages ADD COLUMN unsure_at BIGINT NOT NULL DEFAULT 0;
UPDATE messages SET unsure_at = tried_at WHERE sent_version = 0;

-- A message is dropped when alerts no longer go to its destination. It is then neither sent nor edited.
ALTER TABLE messages ADD COLUMN dropped BOOLEAN NOT NULL DEFAULT FALSE;

-- Where the configuration last sent alerts. For format 1 that is where incidents stand, apart from direct messages.
CREATE TABLE alert_destinations (
    destination TEXT PRIMARY KEY
);
INSERT INTO alert_destinations SELECT DISTINCT destination FROM messages
WHERE name IN (SELECT 'I' || id FROM incidents) AND destination NOT LIKE 'slack:U%' AND destination NOT LIKE 'slack:W%';

-- Since when a record's work is being refused; 0 if it is not.
ALTER TABLE work ADD COLUMN refused_at BIGINT NOT NULL DEFAULT 0;

CREATE INDEX requests_incident ON requests (incident);

-- awaits_end is 1 while a request may have set values that are to be put back at its end.
ALTER TABLE requests ADD COLUMN awaits_end BIGINT NOT NULL DEFAULT 0;
CREATE INDEX requests_awaiting_end ON requests (id) WHERE awaits_end = 1;

-- What was seen of one scope's limits on one day: for each, its peak use and the quarter hours in which it was read.
CREATE TABLE uses (
    source TEXT NOT NULL,
    scope  TEXT NOT NULL,
    at     BIGINT NOT NULL, -- midnight in UTC
    limits BYTEA NOT NULL,
    PRIMARY KEY (source, scope, at)
);
CREATE INDEX uses_at ON uses (at);

-- What the bot remembers of its talk with one person in one thread.
CREATE TABLE talks (
    destination TEXT NOT NULL,
    thread      TEXT NOT NULL,
    person      TEXT NOT NULL,
    at          BIGINT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (destination, thread, person)
);

-- The scopes that people have said are theirs. That gives them no right.
CREATE TABLE claims (
    person TEXT NOT NULL,
    source TEXT NOT NULL,
    scope  TEXT NOT NULL,
    PRIMARY KEY (person, source, scope)
);

-- Format 1 knew a quota of Azure by its name in errors. It now has its name in the usage API.
CREATE TABLE renamed_quotas (was TEXT NOT NULL, becomes TEXT NOT NULL);
INSERT INTO renamed_quotas VALUES ('Total Regional Cores', 'cores'), ('LowPriorityCores', 'lowPriorityCores');
INSERT INTO renamed_quotas SELECT resource, REPLACE(resource, 'Family Cores', 'Family')
FROM (SELECT resource FROM incidents UNION SELECT resource FROM mutes) AS named WHERE substr(resource, length(resource) - 11) = 'Family Cores';
DELETE FROM renamed_quotas WHERE becomes IN (SELECT resource FROM incidents UNION SELECT resource FROM mutes);
UPDATE incidents SET resource = (SELECT becomes FROM renamed_quotas WHERE was = resource) WHERE resource IN (SELECT was FROM renamed_quotas);
UPDATE mutes SET resource = (SELECT becomes FROM renamed_quotas WHERE was = resource) WHERE resource IN (SELECT was FROM renamed_quotas);
DROP TABLE renamed_quotas;

-- Format 1 did not tell AWS's quotas apart. Only its source knows which one an open incident is about, so it becomes Unplaced.
UPDATE incidents SET owner = '?' WHERE resolved_at = 0 AND owner = '' AND resource IN ('AWS vCPUs', 'AWS spot machines');
UPDATE incident_lines SET example = (SELECT i.example FROM incidents i WHERE i.id = incident) WHERE incident IN (SELECT id FROM incidents WHERE owner = '?');
UPDATE mutes SET owner = '?' WHERE owner = '' AND (source, scope, cause, resource) IN (SELECT source, scope, cause, resource FROM incidents WHERE owner = '?');
