-- A random sample of claims, drawn once and kept. Its answers are labels of kind 'review'.
CREATE TABLE samples (
    id TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    size INTEGER NOT NULL,  -- as asked for
    seed INTEGER NOT NULL,
    scope TEXT NOT NULL,  -- what it was drawn from, in words; empty for every claim
    strata TEXT NOT NULL  -- JSON: each stratum's name and number of claims
);

CREATE TABLE sample_claims (
    sample TEXT NOT NULL REFERENCES samples (id),
    turn INTEGER NOT NULL,  -- its place in the shuffled order
    output TEXT NOT NULL REFERENCES output_rows (key) ON DELETE CASCADE,
    claim INTEGER NOT NULL,
    stratum TEXT NOT NULL,
    PRIMARY KEY (sample, turn)
) WITHOUT ROWID;
CREATE INDEX sample_claims_output ON sample_claims (output);
