"""The HTTP face of Factbus."""
