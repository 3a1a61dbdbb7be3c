-- Two more kinds of unit: a key point of the output's paper, and the output (shown as A) beside another (B).
ALTER TABLE label_log ADD COLUMN point INTEGER NOT NULL DEFAULT 0;
ALTER TABLE label_log ADD COLUMN other TEXT NOT NULL DEFAULT '';

DROP INDEX label_log_slot;
CREATE INDEX label_log_slot ON label_log (output, annotator, question, claim, point, other, kind, revision, id, batch);
CREATE INDEX label_log_other ON label_log (other) WHERE other != '';

DROP VIEW labels;
CREATE VIEW labels AS
SELECT * FROM label_log AS this WHERE batch NOT IN hidden AND NOT EXISTS (
    SELECT 1 FROM label_log AS later
    WHERE later.output = this.output AND later.annotator = this.annotator AND later.question = this.question
        AND later.claim = this.claim AND later.point = this.point AND later.other = this.other
        AND later.kind = this.kind
        AND (later.revision, later.id) > (this.revision, this.id) AND later.batch NOT IN hidden
);

ALTER TABLE known_answers RENAME TO former_known_answers;
CREATE TABLE known_answers (
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    question TEXT NOT NULL,
    value TEXT NOT NULL,
    explanation TEXT NOT NULL,
    point INTEGER NOT NULL DEFAULT 0,
    other TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (output, claim, point, other, question)
);
INSERT INTO known_answers SELECT *, 0, '' FROM former_known_answers
WHERE output IN (SELECT key FROM output_rows);
DROP TABLE former_known_answers;

ALTER TABLE answer_sightings RENAME TO former_answer_sightings;
-- The key's columns come first, or the integrity check of SQLite 3.40 finds a NULL that is not there.
CREATE TABLE answer_sightings (
    annotator TEXT NOT NULL,
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    point INTEGER NOT NULL DEFAULT 0,
    other TEXT NOT NULL DEFAULT '',
    question TEXT NOT NULL,
    time TEXT NOT NULL,
    revision INTEGER NOT NULL,  -- of their own independent answer as this file had it then; 0 for none
    PRIMARY KEY (output, annotator, claim, point, other, question, time)
) WITHOUT ROWID;
INSERT INTO answer_sightings SELECT annotator, output, claim, 0, '', question, time, revision
FROM former_answer_sightings WHERE output IN (SELECT key FROM output_rows);
DROP TABLE former_answer_sightings;

-- The key points of a paper and task, from when a label first names one by its number.
CREATE TABLE fixed_points (
    paper TEXT NOT NULL REFERENCES paper_rows (key) ON DELETE CASCADE,
    task TEXT NOT NULL,
    texts TEXT NOT NULL,  -- JSON
    PRIMARY KEY (paper, task)
);

-- Who compares which outputs, and on which sides. With no rows here, everyone compares all that are in their work.
CREATE TABLE pair_assignments (
    annotator TEXT NOT NULL,
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    other TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    kind TEXT NOT NULL DEFAULT 'independent',
    PRIMARY KEY (annotator, output, other)
) WITHOUT ROWID;
CREATE INDEX pair_assignments_output ON pair_assignments (output);
CREATE INDEX pair_assignments_other ON pair_assignments (other);
