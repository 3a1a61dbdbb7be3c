"""`release`: a folder of a study's data that can go out with a paper."""
