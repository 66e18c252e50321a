"""Tells small talk and bare questions from messages that may hold a fact."""
