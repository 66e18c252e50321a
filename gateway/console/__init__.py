"""The operators' console: a static page, and the reads that it needs beyond the public API."""
