"""The factbus command."""
