"""The section on hallucinations and on the accuracy of flags."""
