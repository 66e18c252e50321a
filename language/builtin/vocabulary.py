"""The nouns and adjectives that the rules know. The lists are in `words.toml`."""

from language.wordlists import variants, word_lists

WORDS = word_lists(__package__)


FUNCTION_WORDS = WORDS["function_words"]

# Words that begin a remark on a value ("my address is wrong") rather than the value.
REMARKS = WORDS["remarks"]

WORD_SPELLINGS = variants(__package__, "word_spellings")

KEY_SPELLINGS = variants(__package__, "key_spellings") | dict.fromkeys(
    ("mobile number", "cell phone number", "mobile phone number", "cellphone number", "telephone number"),
    "phone number",
)

# A subject has one of each of these, so a new value replaces the last.
ATTRIBUTES = WORDS["attributes"]
# For these, only a name or a figure is a value: "my plan is Premium", but not "my plan is simple".
VAGUE_ATTRIBUTES = WORDS["vague_attributes"]

ONE_OF_A_KIND = WORDS["one_of_a_kind"]
PETS = WORDS["pets"]
# People say "my brother" of one brother. They say "my friend" of any friend.
FAMILY = PETS | WORDS["family"]
ACQUAINTANCES = WORDS["acquaintances"]
RELATIONS = ONE_OF_A_KIND | FAMILY | ACQUAINTANCES
COUNTED = WORDS["counted"] | {f"{pet}s" for pet in PETS}

EVENTS = WORDS["events"]
# "I have a call on Monday" and "I have a call on Friday" are two calls.
FREQUENT_EVENTS = EVENTS - WORDS["rare_events"]
RECURRING_EVENTS = WORDS["recurring_events"]

JOBS = WORDS["jobs"]
WORKPLACES = WORDS["workplaces"]
CAR_MAKES = WORDS["car_makes"]
DIETS = WORDS["diets"]
DIETARY_NEEDS = WORDS["dietary_needs"]
MARITAL_STATES = WORDS["marital_states"]
STATES = WORDS["states"]
# Of each of these, a person prefers one kind: window seats or aisle seats.
CHOICES = WORDS["choices"]
RIVALS = variants(__package__, "rivals")

LANGUAGES = WORDS["languages"]
PEOPLES = LANGUAGES | WORDS["peoples"]

# People move to these, too, without moving house.
BRANDS = WORDS["brands"]

# What follows "live in", "work at" or "moved to" without being a place or an employer.
NOT_NAMES = WORDS["not_names"]


# Well-known places, which are recognised even in lower case.
PLACES = WORDS["places"]
