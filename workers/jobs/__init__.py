"""Long work off the message path, which runs on rq: sweeps and backfills."""
