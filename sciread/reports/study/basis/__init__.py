"""The data, human values and wording that every section of the report shares."""
