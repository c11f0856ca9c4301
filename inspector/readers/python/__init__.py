"""Pasted Python."""
