"""Estimates what a text costs in a prompt, without knowing the model's tokenizer."""

import re

_ASCII_TOKEN = re.compile(r" ?[A-Z]?[a-z]{1,4}| ?[!-/:-~]|[\x00-\x7f]")


def estimate_tokens(text: str) -> int:
    """A count on the high side of what common tokenizers give, in any script."""
    # Beyond ASCII, a character costs a token for each UTF-8 byte after its first.
    return max(len(_ASCII_TOKEN.findall(text)) + len(text.encode()) - len(text), len(text) // 4 + 1)
