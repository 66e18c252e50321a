"""The Redis streams, their events and the one consumer loop."""
