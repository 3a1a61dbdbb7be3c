-- What an annotator adds to an answer: the passages that they cite, and that a claim is true in the paper.
ALTER TABLE label_log ADD COLUMN evidence TEXT NOT NULL DEFAULT '[]';
ALTER TABLE label_log ADD COLUMN true_in_paper INTEGER NOT NULL DEFAULT 0;

-- Whether the screen offered the whole paper beside a source that lacks it. Earlier screens did not.
ALTER TABLE label_log ADD COLUMN paper_at_hand INTEGER NOT NULL DEFAULT 0;
