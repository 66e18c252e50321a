"""Measurements of Factbus through its public interface."""
