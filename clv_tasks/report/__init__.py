"""Charts and the report pages."""
