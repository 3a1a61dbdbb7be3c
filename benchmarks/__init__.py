"""Speed and accuracy, each measured beside a baseline in one run."""
