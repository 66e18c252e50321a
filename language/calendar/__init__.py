"""Reads the days that a text names, in several languages."""
