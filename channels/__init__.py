"""Chat platforms' payloads and exports, read as messages."""
