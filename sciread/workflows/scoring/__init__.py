"""Computing automatic scores, flags and a model's labels."""
