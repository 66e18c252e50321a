"""The fault run: `python -m tests.system.chaos`."""
