"""Signals to vectors."""
