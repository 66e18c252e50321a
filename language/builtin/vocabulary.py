"""The words that the rules know. The lists are in `words.toml`."""

from language.wordlists import variants, word_lists

WORDS = word_lists(__package__)
WORD_SPELLINGS = variants(__package__, "word_spellings")
KEY_SPELLINGS = variants(__package__, "key_spellings")
RIVALS = variants(__package__, "rivals")
RELATIONS = WORDS["one_of_a_kind"] | WORDS["family"] | WORDS["acquaintances"]
