"""The extractor that calls an OpenAI-compatible model."""

from language.model.extractor import ModelExtractor

__all__ = ["ModelExtractor"]
