"""Passing changes on to subscribers."""
