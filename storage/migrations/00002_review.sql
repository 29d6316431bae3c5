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
