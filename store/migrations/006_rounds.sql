-- The round in which an answer was given, why it was asked again, and whether one key repeated it.
ALTER TABLE label_log ADD COLUMN round INTEGER NOT NULL DEFAULT 1;
ALTER TABLE label_log ADD COLUMN redo TEXT NOT NULL DEFAULT '';
ALTER TABLE label_log ADD COLUMN repeated INTEGER NOT NULL DEFAULT 0;

DROP INDEX label_log_slot;
CREATE INDEX label_log_slot
ON label_log (output, annotator, question, claim, point, other, kind, round, revision, id, batch);
CREATE INDEX label_log_round ON label_log (round, batch) WHERE round > 1;

-- The entry that counts in each slot, and so in each round. Its value may be NULL.
DROP VIEW labels;
CREATE VIEW round_labels AS
SELECT * FROM label_log AS this WHERE batch NOT IN hidden AND NOT EXISTS (
    SELECT 1 FROM label_log AS later
    WHERE later.output = this.output AND later.annotator = this.annotator AND later.question = this.question
        AND later.claim = this.claim AND later.point = this.point AND later.other = this.other
        AND later.kind = this.kind AND later.round = this.round
        AND (later.revision, later.id) > (this.revision, this.id) AND later.batch NOT IN hidden
);

-- Those that stand. An answer gives way to the same person's in a later round, on whichever sides of a pair,
-- and an adjudication also to anyone's answer after its unit was reopened.
CREATE VIEW labels AS
SELECT * FROM round_labels AS this
WHERE this.round >= (SELECT coalesce(max(round), 1) FROM label_log WHERE round > 1) OR NOT EXISTS (
    SELECT 1 FROM round_labels AS later
    WHERE later.output IN (this.output, this.other) AND later.annotator = this.annotator
        AND +later.other = iif(later.output = this.output, this.other, this.output)
        AND later.question = this.question AND later.claim = this.claim AND later.point = this.point
        AND later.kind = this.kind AND +later.round > this.round AND later.value IS NOT NULL
) AND (this.kind != 'adjudication' OR NOT EXISTS (
    SELECT 1 FROM round_labels AS later
    WHERE later.output IN (this.output, this.other)
        AND +later.other = iif(later.output = this.output, this.other, this.output)
        AND later.question = this.question AND later.claim = this.claim AND later.point = this.point
        AND later.kind = 'independent' AND later.redo != '' AND +later.round > this.round AND later.value IS NOT NULL
));

-- Every round after the first.
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    redo TEXT NOT NULL,  -- what it asks again: 'all', 'disputed' or ''
    former TEXT NOT NULL  -- JSON: the protocol as annotators read it in the round before
);

-- The disputed places that a round asks again. A pair has a row for each of its sides.
CREATE TABLE reopened (
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    point INTEGER NOT NULL,
    other TEXT NOT NULL,
    question TEXT NOT NULL,
    round INTEGER NOT NULL,
    PRIMARY KEY (output, claim, point, other, question, round)
) WITHOUT ROWID;
