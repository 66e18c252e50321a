"""Replaces secrets in text and in JSON values with `[secret]`."""

from language.masking.looks import MASK
from language.masking.text import mask
from language.masking.values import is_secret, mask_value

__all__ = ["MASK", "is_secret", "mask", "mask_value"]
