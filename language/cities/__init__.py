"""Knows cities from countries, districts and brands: someone who lives in two cities has moved."""

from language.wordlists import word_lists
from language.words import words

# GeoNames spells these otherwise, or has them as countries.
_ALSO = {"new york", "nyc", "sf", "cologne", "seville", "bangalore", "singapore", "hong kong"}
# People move to these without moving house.
_BRANDS_TOO = {"aurora", "halifax", "hitachi", "kawasaki", "metro", "mobile", "orange", "santander", "toyota"}
_CITIES = (word_lists(__package__)["cities"] | _ALSO) - _BRANDS_TOO


def is_city(name: str) -> bool:
    return " ".join(words(name)) in _CITIES
