"""The only SQL: one SQLite file of facts, from which every model can be derived again."""
