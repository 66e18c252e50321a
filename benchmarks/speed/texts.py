"""Seeded chat about invented people. Each statement comes with a question that rewords it."""

import random
from string import Formatter
from typing import NamedTuple

_WORDS = {
    "first": """Ana, Bo, Carlos, Dagny, Emeka, Farah, Goran, Hana, Ivan, Jun, Kofi, Leila, Mateo, Nadia, Omar,
        Priya, Quentin, Rosa, Sven, Tomás, Uma, Viktor, Wen, Ximena, Yusuf, Zoë, Aiko, Bruno, Chloe, Dmitri,
        Elif, Femi, Greta, Hugo, Ines, Jamal, Katya, Lars, Mina, Noor, Oskar, Paolo, Rania, Sanjay, Tessa,
        Ulla, Vera, Wanjiru, Yara, Zoltan""",
    "last": """Abara, Berg, Castillo, Dubois, Eriksen, Fontaine, Gupta, Haddad, Ito, Jansen, Kowalski, Lindqvist,
        Moreau, Nakamura, Okafor, Petrov, Quinn, Rossi, Silva, Tanaka, Ueda, Varga, Walsh, Xu, Yilmaz, Zhang,
        Almeida, Brandt, Costa, Demir, Evans, Fischer, García, Horvat, Ibrahim, Joshi, Kim, Larsen, Mensah,
        Novak, Oliveira, Park, Rahman, Santos, Thomsen, Usman, Vogel, Weber, Young, Zielinski""",
    "city": """Lisbon, Oslo, Nairobi, Osaka, Toronto, Kraków, Lima, Melbourne, Accra, Porto, Denver, Hanoi, Leeds,
        Seville, Tallinn, Austin, Mumbai, Lyon, Bogotá, Cape Town, Glasgow, Seoul, Utrecht, Valparaíso, Izmir,
        San Diego, Bergen, Naples, Auckland, Montreal""",
    "firm": """Brightwell Labs, Kestrel Freight, Oakline Bank, Tidewater Studio, Halden Energy, Marlow Foods,
        Pinecrest Clinic, Vantor Robotics, Juniper Press, Redfern Insurance, Solano Air, Quillon Games""",
    "job": """nurse, data analyst, carpenter, product manager, teacher, pastry chef, tax lawyer, bus driver,
        translator, pharmacist, sound engineer, geologist, midwife, librarian, plumber, designer""",
    "food": """ramen, falafel, jollof rice, dark chocolate, green curry, pierogi, ceviche, blue cheese, dumplings,
        mushroom risotto, fish tacos, lentil soup, kimchi, pancakes, oysters, mango lassi""",
    "allergen": "peanuts, shellfish, penicillin, pollen, latex, sesame, cats, gluten, bee stings, walnuts",
    "hobby": """bouldering, chess, pottery, trail running, birdwatching, salsa, sailing, knitting, fencing,
        gardening, kayaking, photography, yoga, woodworking, badminton, baking""",
    "kin": "sister, brother, cousin, aunt, uncle, niece, neighbor, roommate, manager, landlord, dentist, coach",
    "pet": "dog, cat, parrot, rabbit, tortoise, hamster",
    "nickname": "Biscuit, Mochi, Pepper, Olive, Ziggy, Nimbus, Waffles, Juno, Pickle, Atlas, Clover, Tofu",
    "color": "green, teal, navy, orange, burgundy, yellow, silver, purple, black, red",
    "vehicle": "hatchback, pickup, minivan, scooter, station wagon, convertible, camper, motorbike",
    "language": "Portuguese, Swahili, Korean, German, Arabic, Hindi, Finnish, Greek, Tagalog, Dutch",
    "day": "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday",
    "month": "January, February, March, April, May, June, July, August, September, October, November, December",
    "time": "8am, 9:30, 10:15, noon, 1pm, 2:45pm, 4pm, 6:30pm",
    "project": """Atlas, Beacon, Cinder, Delta, Ember, Fjord, Granite, Harbor, Indigo, Jasper, Kite, Lantern,
        Meadow, Nova, Orchid, Prism""",
    "part": "billing, search, checkout, onboarding, reporting, payroll, mobile, analytics, login, inventory",
    "tool": "Postgres, Kafka, Terraform, React, Django, Rust, Kubernetes, SQLite, Airflow, Redis",
    "number": ", ".join(map(str, range(2, 29))),
}
WORDS = {kind: [word.strip() for word in words.split(",")] for kind, words in _WORDS.items()}

# The statement, the question, and the same fact as a key and a value.
_SHAPES = """
I live in {city} | Which city do I live in? | city | {city}
I work at {firm} as a {job} | Where do I work? | employer | {firm}
My favorite color is {color} | Which color do I like best? | favorite color | {color}
I'm allergic to {allergen} | What allergies do I have? | allergy | {allergen}
I really love {food} | Do I love eating {food}? | loves | {food}
I can't stand {hobby} | How do I feel about {hobby}? | dislikes | {hobby}
My birthday is {month} {number} | When is my birthday? | birthday | {month} {number}
We adopted a {pet} named {nickname} | What is our {pet} called? | {pet} | {nickname}
I've been learning {language} for {number} months | How long have I studied {language}? | studies | {language}
I drive a {color} {vehicle} | What color is the {vehicle} I drive? | vehicle | {color} {vehicle}
I prefer {tool} for {part} work | What do I prefer to use for {part}? | tool for {part} | {tool}
My {kin} {name} lives in {city} | Where does {name} live? | city | {city}
{name} moved to {city} last {month} | When did {name} move? | moved | {city}
{name} works at {firm} | Which company does {name} work for? | employer | {firm}
{name} started a new job as a {job} in {city} | What job does {name} have now? | job | {job}
My {kin} {name} is allergic to {allergen} | Does {name} have any allergies? | allergy | {allergen}
{name}'s birthday is on {month} {number} | When should I wish {name} a happy birthday? | birthday | {month} {number}
{name} has a {pet} called {nickname} | What is the name of {name}'s {pet}? | {pet} | {nickname}
{name} speaks fluent {language} | Which language can {name} speak? | language | {language}
{name} teaches {hobby} every {day} evening | What does {name} teach? | teaches | {hobby}
{name} always orders {food} when we eat out | What should I order for {name}? | usual order | {food}
{name} just bought a {color} {vehicle} | What kind of {vehicle} does {name} own? | vehicle | {color} {vehicle}
I have a meeting with {name} on {day} at {time} | When am I meeting {name}? | meeting | {day} {time}
I owe {name} {number} euros for the {food} | How much money do I owe {name}? | owed | {number} euros
I met {name} at a {hobby} club in {city} | How did I meet {name}? | met at | {hobby} club
{name} is getting married in {city} in {month} | Where will {name} get married? | wedding | {city}
{name} grew up in {city} and still visits every {month} | Where did {name} grow up? | hometown | {city}
{name} leads the {part} team at {firm} | Which team is led by {name}? | team | {part}
The {project} {part} service runs on {tool} | What does {part} in {project} run on? | {part} stack | {tool}
The deadline for the {project} {part} release is {month} {number} | When is {project} {part} due for release? | {part} deadline | {month} {number}
I'm flying to {city} on {month} {number} to visit {firm} | When do I fly to {city} for {firm}? | trip | {city}
Our {city} office does {hobby} on {day}s at {time} | Which day is {hobby} at the office in {city}? | {hobby} day | {day}
"""  # noqa: E501
SHAPES = [line.split(" | ") for line in _SHAPES.strip().splitlines()]

_OPENINGS = ["By the way, ", "Oh, and ", "FYI ", "Before I forget: ", "Quick update: ", "Just so you know, "]
_ENDINGS = [
    ".",
    "!",
    ", in case that matters.",
    ". Please keep that in mind.",
    ". It came up over lunch and I thought it was worth writing down.",
    ". Sorry for the late reply, it has been a long week and I am only now catching up on everything.",
]
_CHATTER = """ok|thanks!|haha|👍|good morning|sounds good|brb|lol yes|got it, thank you|hmm|see you later
no worries|how are you?|can you say that again?|wow, nice|one sec|hey there|what time is it?|that makes sense
perfect, cheers|could you make it shorter?|never mind"""
CHATTER = _CHATTER.replace("\n", "|").split("|")


class Statement(NamedTuple):
    text: str
    question: str
    category: str
    key: str
    value: str


def statements(count: int, seed: object) -> list[Statement]:
    """No two share a question, or a category and key."""
    rng = random.Random(str(seed))
    found: dict[str, Statement] = {}
    slots = set()
    while len(found) < count:
        # Short names run out.
        one = _statement(rng, surnames=1 if len(found) < 20_000 else 2)
        if one.question not in found and (one.category, one.key) not in slots:
            found[one.question] = one
            slots.add((one.category, one.key))
    return list(found.values())


def conversations(count: int, length: int, seed: object) -> list[list[str]]:
    return [[one.text for one in statements(length, (seed, number))] for number in range(count)]


def noisy_chat(length: int) -> list[str]:
    """Half of it is chatter."""
    rng = random.Random(length)
    chat = [one.text for one in statements(length // 2, "noisy")] + rng.choices(CHATTER, k=length // 2)
    rng.shuffle(chat)
    return chat


def _statement(rng: random.Random, surnames: int) -> Statement:
    shape = rng.choice(SHAPES)
    kinds = [kind for _, kind, _, _ in Formatter().parse(shape[0]) if kind]
    words = {kind: _word(kind, rng, surnames) for kind in kinds}
    text, question, key, value = (part.format(**words) for part in shape)
    opening = rng.choice(_OPENINGS) if rng.random() < 0.3 else ""
    ending = rng.choice(_ENDINGS) if rng.random() < 0.6 else ""
    category = words.get("name") or words.get("project") or "user"
    return Statement(opening + text + ending, question, category, key, value)


def _word(kind: str, rng: random.Random, surnames: int) -> str:
    if kind == "name":
        return " ".join(rng.choice(WORDS[part]) for part in ["first", *["last"] * surnames])
    return rng.choice(WORDS[kind])
