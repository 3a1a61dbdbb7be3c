-- What an annotator adds to an answer: the passages that they cite, and that a claim is true in the paper.
ALTER TABLE label_log ADD COLUMN evidence TEXT NOT NULL DEFAULT '[]';
ALTER TABLE label_log ADD COLUMN true_in_paper INTEGER NOT NULL DEFAULT 0;
