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
