-- Each record is the JSON of a type in the model crate.
CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;

-- What many records of activity have in common. Filters search this small table, and not the rows.
CREATE TABLE activity_kinds (
    id INTEGER PRIMARY KEY,
    agent TEXT,
    connection_id TEXT,
    connection TEXT,
    host TEXT NOT NULL,
    credential TEXT,
    method TEXT NOT NULL,
    tool TEXT,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    outcome TEXT NOT NULL,
    last_at INTEGER NOT NULL
) STRICT;

CREATE INDEX kinds_by_tool ON activity_kinds (connection_id, tool, agent, method);
CREATE INDEX kinds_by_use ON activity_kinds (connection_id, last_at);

CREATE TABLE activity_rows (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    run TEXT,
    detail TEXT,
    micros INTEGER NOT NULL,
    sent_bytes INTEGER NOT NULL,
    received_bytes INTEGER NOT NULL,
    arguments TEXT,
    arguments_cut INTEGER NOT NULL
) STRICT;

CREATE INDEX rows_by_kind ON activity_rows (kind);
CREATE INDEX rows_by_run ON activity_rows (run);

CREATE VIEW activity AS
SELECT activity_rows.id, at, agent, run, connection_id, connection, host, credential, method, tool, decision, rule,
    outcome, detail, micros, sent_bytes, received_bytes, arguments, arguments_cut
FROM activity_rows CROSS JOIN activity_kinds ON activity_kinds.id = kind;

-- Rows by the hour, so that neither the chart nor a filter by time need read them.
CREATE TABLE tallies (
    hour INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    count INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    PRIMARY KEY (hour, kind)
) STRICT, WITHOUT ROWID;
