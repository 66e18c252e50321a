"""The built-in extractor, which needs no key, network or model.

It reads each turn alone, so that its drafts cannot depend on what arrived with or before it.
"""

from language.builtin.message import read_turn

__all__ = ["read_turn"]
