-- Tables named *_rows and *_log also hold what an unfinished import has written so far.
-- Read through the views, which hide it. Long texts are each table's last columns, so that
-- reading the others never touches their pages.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Every wording that the study has had. The highest (revision, id) is in force.
CREATE TABLE protocols (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, time TEXT NOT NULL, body TEXT NOT NULL);

-- One import. Rows with batch 0 belong to none and are visible at once.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    file TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'done', 'dropped')),
    time TEXT NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    heartbeat REAL NOT NULL,
    summary TEXT NOT NULL DEFAULT ''
);
CREATE INDEX batches_state ON batches (state);
CREATE VIEW hidden AS SELECT id FROM batches WHERE state IN ('open', 'dropped');

CREATE TABLE paper_rows (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    id TEXT NOT NULL UNIQUE,
    batch INTEGER NOT NULL DEFAULT 0,
    -- Lets a row without a paper id find the paper with the same source.
    fingerprint TEXT NOT NULL DEFAULT ''
);
CREATE INDEX paper_rows_fingerprint ON paper_rows (fingerprint);
CREATE INDEX paper_rows_batch ON paper_rows (batch);
CREATE VIEW papers AS SELECT * FROM paper_rows WHERE batch NOT IN hidden;

-- One value of one field or kept column. The latest visible one counts, so an import can change
-- 45,000 papers in short transactions, and removing it brings the earlier values back.
CREATE TABLE field_rows (
    position INTEGER PRIMARY KEY,
    paper TEXT NOT NULL REFERENCES paper_rows (key) ON DELETE CASCADE,
    name TEXT NOT NULL,
    batch INTEGER NOT NULL DEFAULT 0,
    value TEXT NOT NULL  -- JSON
);
CREATE INDEX field_rows_paper ON field_rows (paper, name, batch);
CREATE INDEX field_rows_name ON field_rows (name, batch);
CREATE INDEX field_rows_batch ON field_rows (batch);
CREATE VIEW fields AS
SELECT * FROM field_rows AS this WHERE batch NOT IN hidden AND NOT EXISTS (
    SELECT 1 FROM field_rows AS later
    WHERE later.paper = this.paper AND later.name = this.name AND later.position > this.position
        AND later.batch NOT IN hidden
);

CREATE TABLE output_rows (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    id TEXT NOT NULL,
    paper TEXT NOT NULL REFERENCES paper_rows (key),
    system TEXT NOT NULL,
    task TEXT NOT NULL,
    batch INTEGER NOT NULL DEFAULT 0,
    -- The import that brought new text under this id, as a new row with a new key.
    replaced_by INTEGER,
    claim_count INTEGER NOT NULL,
    listed INTEGER NOT NULL,
    copy_of TEXT NOT NULL,
    inputs TEXT NOT NULL,  -- JSON, like every column below but text
    extra TEXT NOT NULL,
    claims TEXT NOT NULL,
    text TEXT NOT NULL,
    reference TEXT NOT NULL,
    generation TEXT NOT NULL
);
CREATE INDEX output_rows_id ON output_rows (id);
CREATE INDEX output_rows_paper ON output_rows (paper);
CREATE INDEX output_rows_batch ON output_rows (batch, replaced_by, task, system, claim_count);
CREATE INDEX output_rows_replaced ON output_rows (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX output_rows_empty ON output_rows (claim_count) WHERE claim_count = 0;
CREATE VIEW outputs AS
SELECT * FROM output_rows WHERE batch NOT IN hidden AND (replaced_by IS NULL OR replaced_by IN hidden);

CREATE TABLE label_log (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    output TEXT NOT NULL REFERENCES output_rows (key),
    claim INTEGER NOT NULL,  -- 0 for the whole output
    annotator TEXT NOT NULL,
    question TEXT NOT NULL,
    kind TEXT NOT NULL,
    revision INTEGER NOT NULL,
    batch INTEGER NOT NULL DEFAULT 0,
    value TEXT,
    time TEXT NOT NULL,
    seconds REAL,
    scores_seen TEXT NOT NULL,
    shown TEXT NOT NULL,
    wording TEXT NOT NULL,
    spans TEXT NOT NULL,  -- JSON
    note TEXT NOT NULL
);
CREATE INDEX label_log_slot ON label_log (output, annotator, question, claim, kind, revision, id, batch);
CREATE INDEX label_log_annotator ON label_log (annotator);
CREATE INDEX label_log_batch ON label_log (batch);
CREATE TRIGGER label_log_no_update BEFORE UPDATE ON label_log
BEGIN SELECT RAISE(ABORT, 'labels are never changed'); END;
CREATE TRIGGER label_log_no_delete BEFORE DELETE ON label_log WHEN old.batch NOT IN hidden
BEGIN SELECT RAISE(ABORT, 'labels are never deleted'); END;
CREATE VIEW history AS SELECT * FROM label_log WHERE batch NOT IN hidden;
-- The entry that counts for each slot. Its value may be NULL.
CREATE VIEW labels AS
SELECT * FROM label_log AS this WHERE batch NOT IN hidden AND NOT EXISTS (
    SELECT 1 FROM label_log AS later
    WHERE later.output = this.output AND later.annotator = this.annotator AND later.question = this.question
        AND later.claim = this.claim AND later.kind = this.kind
        AND (later.revision, later.id) > (this.revision, this.id) AND later.batch NOT IN hidden
);

-- Who has had an output's scores or flags in view, whether or not they answered then.
CREATE TABLE sightings (
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    annotator TEXT NOT NULL,
    PRIMARY KEY (output, annotator)
) WITHOUT ROWID;

CREATE TABLE measures (
    name TEXT NOT NULL,
    signature TEXT NOT NULL,
    title TEXT NOT NULL,
    direction TEXT NOT NULL,
    low REAL,
    high REAL,
    reads TEXT NOT NULL,  -- JSON
    PRIMARY KEY (name, signature)
);

CREATE TABLE score_rows (
    position INTEGER PRIMARY KEY,
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    metric TEXT NOT NULL,
    signature TEXT NOT NULL,
    batch INTEGER NOT NULL DEFAULT 0,
    -- The output's task again, so that one index gives a metric's range within a task.
    task TEXT NOT NULL,
    value REAL,
    share_read REAL,
    inputs_hash TEXT NOT NULL,
    note TEXT NOT NULL,
    UNIQUE (output, metric, signature, batch)
);
CREATE INDEX score_rows_range ON score_rows (task, metric, signature, value);
CREATE INDEX score_rows_batch ON score_rows (batch) WHERE batch > 0;
CREATE VIEW scores AS
SELECT * FROM score_rows AS this WHERE batch NOT IN hidden AND NOT EXISTS (
    SELECT 1 FROM score_rows AS later
    WHERE later.output = this.output AND later.metric = this.metric AND later.signature = this.signature
        AND later.position > this.position AND later.batch NOT IN hidden
);

CREATE TABLE flags (
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    risk REAL,
    flagged INTEGER NOT NULL,
    signature TEXT NOT NULL,
    reasons TEXT NOT NULL,  -- JSON
    evidence TEXT NOT NULL,  -- JSON
    PRIMARY KEY (output, claim)
);
CREATE INDEX flags_risk ON flags (flagged, risk);

-- With no rows here, everyone gets every output. `kind` is the kind of the labels that it will get.
CREATE TABLE assignments (
    annotator TEXT NOT NULL,
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    kind TEXT NOT NULL DEFAULT 'independent',
    PRIMARY KEY (annotator, output)
) WITHOUT ROWID;
CREATE INDEX assignments_output ON assignments (output);

-- The right answers to practice and check items.
CREATE TABLE known_answers (
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    question TEXT NOT NULL,
    value TEXT NOT NULL,
    explanation TEXT NOT NULL,
    PRIMARY KEY (output, claim, question)
);

-- Annotators whose labels stay in the log and out of the results.
CREATE TABLE set_aside (annotator TEXT PRIMARY KEY) WITHOUT ROWID;

-- Replies of outside services, so that nothing is asked or paid for twice.
CREATE TABLE cache (service TEXT NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL, PRIMARY KEY (service, request));
