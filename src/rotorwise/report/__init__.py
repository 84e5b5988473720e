"""Figures and pages, the same ones for the report's file and for the server."""
