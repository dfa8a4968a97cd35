"""Turn results into tables, plots and pages."""
