"""Finding facts for `search` and `context`: embedders, the index, scoring and the context block."""
