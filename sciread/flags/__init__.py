"""Evidence for claims, and checks that put the likeliest errors first."""
