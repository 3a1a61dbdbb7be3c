"""From rows to records: which column holds which field, and what a cell means."""
