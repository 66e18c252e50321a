"""The rules of memory, free of I/O."""
