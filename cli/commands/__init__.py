"""The commands, by subject. Each imports its heavy parts when it runs, so that all start quickly."""
