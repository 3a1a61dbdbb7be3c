"""Loading and running the pretrained models that metrics, flags and the corpus report share."""
