"""`search` and `context`, served from indexes that the gateway keeps in memory."""
