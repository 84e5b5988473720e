"""The workbench: the report's pages live, and the JSON API that their buttons call."""
