"""All SQL: the schema, its migrations and the queries."""
