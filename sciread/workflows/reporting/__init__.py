"""Loading a study for its reports, and saving them."""
