"""Scores the filter, extraction and retrieval on public conversation data."""
