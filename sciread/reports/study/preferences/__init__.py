"""The section on which system people prefer, from their votes on pairs of outputs."""
