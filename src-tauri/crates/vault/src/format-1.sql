-- Each record is the JSON of a type in the model crate.
CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;

CREATE TABLE activity (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    agent TEXT,
    run TEXT,
    connection_id TEXT,
    connection TEXT,
    host TEXT NOT NULL,
    credential TEXT,
    method TEXT NOT NULL,
    tool TEXT,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT,
    micros INTEGER NOT NULL,
    sent_bytes INTEGER NOT NULL,
    received_bytes INTEGER NOT NULL,
    arguments TEXT,
    arguments_cut INTEGER NOT NULL
) STRICT;

CREATE INDEX activity_by_agent ON activity (agent);
CREATE INDEX activity_by_run ON activity (run);
CREATE INDEX activity_by_connection ON activity (connection_id);
-- These two hold only the unusual rows, so the usual call costs them nothing.
CREATE INDEX activity_by_decision ON activity (decision) WHERE decision <> 'allowed';
CREATE INDEX activity_by_outcome ON activity (outcome) WHERE outcome NOT IN ('ok', 'unknown');

-- Finished tool calls by the hour, so that the chart need not read the activity.
CREATE TABLE tallies (
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    connection TEXT NOT NULL,
    decision TEXT NOT NULL,
    outcome TEXT NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (at, agent, connection_id, connection, decision, outcome)
) STRICT, WITHOUT ROWID;
