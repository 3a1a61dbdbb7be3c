"""One file per verb: the only callers of the store."""
