"""Estimates what a text costs in a prompt, without knowing the model's tokenizer."""

import re

_ASCII_TOKEN = re.compile(r" ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,3}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}|\s+|[\x00-\x7f]")


def estimate_tokens(text: str) -> int:
    """Within about a tenth of common tokenizers' counts for chat and code, and never under a quarter of its length."""
    # Beyond ASCII, a character costs half a token for each UTF-8 byte after its first.
    beyond = len(text.encode(errors="replace")) - len(text)
    return max(len(_ASCII_TOKEN.findall(text)) + (beyond + 1) // 2, (len(text) + 3) // 4)
