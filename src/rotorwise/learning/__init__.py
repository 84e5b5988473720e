"""Estimators on arrays. Nothing here knows files or the store."""
