import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from language.builtin import read_turn
from language.noise.filter import is_question, noise_reason
from memory.drafts import Said

ZONE = timezone(timedelta(hours=-8))
TUESDAY = datetime(2026, 3, 3, 14, 0, tzinfo=ZONE)


def read(text, before=None):
    return read_turn(Said(text, TUESDAY, "slack:U1", before=before))


def keyed(text, before=None):
    drafts = read(text, before)
    return [f"{d.category}/{d.key}={d.value}" for d in drafts if d.kind != "note" and not d.retract]


def current(*messages):
    """The texts that stand after the messages, by the rules of slots."""
    slots = {}
    for draft in (draft for text in messages for draft in read(text)):
        slot = (draft.category, draft.key, "" if draft.kind == "value" else draft.value.lower())
        if not draft.retract:
            slots[slot] = draft
        elif slot in slots and (draft.value or slots[slot].value).lower() == slots[slot].value.lower():
            del slots[slot]
    return " | ".join(draft.text for draft in slots.values())


STATEMENTS = {
    "Favorite color is blue": "user/favorite color=blue",
    "btw my favourite colour’s green now 💚": "user/favorite color=green",
    "Moved to Lisbon last week": "user/lives in=Lisbon",
    "im living in new york these days": "user/lives in=new york",
    "I've been living in Oslo for three years": "user/lives in=Oslo",
    "I moved to Rome, any tips?": "user/lives in=Rome",
    "I'm originally from Ghana": "user/comes from=Ghana",
    "Started a new job at Initech": "user/works at=Initech",
    "I work at Bank of America": "user/works at=Bank of America",
    "I got promoted to senior manager": "user/job=senior manager",
    "Hi, I'm Priya": "user/name=Priya",
    "I turned 40 yesterday": "user/age=40",
    "I was born on 4 July 1990": "user/birthday=4 July 1990",
    "I have a severe peanut allergy": "user/allergic to=peanut",
    "I have a severe allergy to tree nuts": "user/allergic to=tree nuts",
    "We got a puppy named Bo": "dog/name=Bo",
    "my brother is vegan": "brother/diet=vegan",
    "Mom's birthday is June 3": "mother/birthday=June 3",
    "Mary's cell is +1 555 0102": "mary/phone number=+1 555 0102",
    "You can reach me at kit@example.com.": "user/email=kit@example.com",
    "My address is Goethestr. 7, 80336 München": "user/address=Goethestr. 7, 80336 München",
    "I live at 4 Elm Road": "user/address=4 Elm Road",
    "My shoe size is 42": "user/shoe size=42",
    "The port for redis is 6380": "redis/port=6380",
    "db-17 is in Oslo": "db-17/location=Oslo",
    "Noor leads billing": "billing/led by=Noor",
    "Priya reports to Sam": "priya/managed by=Sam",
    "the audit is tomorrow": "audit/date=tomorrow (Wednesday 2026-03-04)",
    "My meeting with Acme was moved to Thursday": "acme meeting/date=Thursday (2026-03-05)",
    "The report is due Friday": "report deadline/date=Friday (2026-03-06)",
    "They cancelled my flight to Oslo": "oslo flight/status=cancelled",
}


@pytest.mark.parametrize(("text", "fact"), STATEMENTS.items())
def test_a_plain_statement_becomes_a_keyed_fact(text, fact):
    assert keyed(text) == [fact]


@pytest.mark.parametrize(
    ("first", "then", "gone", "stands"),
    [
        ("I live in Paris and work at Acme", "I moved to Rome", "Paris", "Rome Acme"),
        ("I live in Paris", "i just moved from paris to berlin", "aris", "berlin"),
        (
            "I live in Paris and I play chess",
            "I live in Rome now, not Paris",
            "Paris",
            "Rome chess",
        ),
        ("Favorite color is blue", "My favourite colour was blue but now it's green", "blue", "green"),
        ("My phone number is 555-0100", "my new mobile is 555-0199 (was 555-0100)", "0100", "0199"),
        (
            "The Acme meeting is on Tuesday",
            "meeting with Acme moved from Tuesday to Friday",
            "Tues",
            "Friday",
        ),
        ("My flight is on Friday at 6pm", "my flight was changed to 9pm", "6pm", "Friday 9pm"),
        ("The Acme meeting is Friday at 2pm", "Acme cancelled our meeting", "Friday 2pm", "cancelled"),
        ("The retro is cancelled", "They rescheduled the retro for Friday", "cancelled", "Friday"),
        ("The Acme meeting is Tuesday", "The Acme meeting isn't Tuesday, it's Friday", "Tues", "Friday"),
        ("The Acme meeting is Tuesday", "Acme meeting's been moved to Friday, was Tuesday", "Tues", "Friday"),
        ("I live in Paris", "Last week I moved to Berlin", "Paris", "Last week Berlin"),
        ("standup is at 9", "we pushed the daily to 10", "9", "10"),
        ("Noor leads billing", "Sam leads the billing team", "Noor", "Sam"),
        ("db-17 is in Oslo", "db-17 moved to Lima", "Oslo", "Lima"),
        ("I love coffee and jazz", "I don't like coffee anymore", "love_coffee", "don't jazz"),
        ("I hate olives", "Actually I love olives", "hate", "love"),
        ("I prefer tea to coffee", "I prefer coffee now", "tea", "coffee"),
        ("I smoke", "I quit smoking", "I_smoke", "quit"),
        ("I work at Acme. I'm vegan", "I no longer work at Acme", "I_work", "longer vegan"),
        (
            "I'm allergic to eggs and peanuts",
            "I'm not allergic to eggs anymore",
            "I'm_allergic_to_eggs",
            "peanuts",
        ),
        ("I have a strawberry allergy", "Not allergic to strawberries anymore", "allergy", "Not"),
        ("I'm a designer at Acme", "I got laid off", "Acme", "designer"),
        ("My address is 4 Elm Road", "we moved to 19 Birch Lane", "Elm", "Birch"),
        ("Tom lives in Perth", "Tom's moved to Sydney", "Perth", "Sydney"),
        ("I go by she/her", "My pronouns are he/him", "she", "he/him"),
        ("My rent is $1200", "My rent went up to $1350", "1200", "1350"),
    ],
)
def test_after_a_change_no_text_holds_the_old_value(first, then, gone, stands):
    texts = current(first, then)
    assert [word for word in gone.split() if word.replace("_", " ") in texts] == []
    assert [word for word in stands.split() if word not in texts] == []


@pytest.mark.parametrize(
    "messages",
    [
        ("John's phone number is 555-0101", "Mary's phone number is 555-0102", "My phone number is 555-0103"),
        ("The Acme meeting is at 9", "The Globex meeting is at 10"),
        ("I have a meeting on Monday", "I have a meeting on Friday"),
        ("db-17 is in Oslo", "db-18 is in Lima"),
        ("Noor leads billing", "Noor leads security", "Noor also reviews security"),
        ("I like tea", "I like jazz", "I like tea with milk"),
        ("I'm vegan", "my brother is vegetarian", "I'm lactose intolerant"),
        ("My brother Tom lives in Rome", "My brother Sam lives in Oslo"),
        ("My friend is a nurse", "My friend is a teacher"),
        ("My dog's name is Rex", "I have a dog named Bo"),
        ("I live in Paris", "I live in a small flat", "I'm in Rome", "We moved to Postgres"),
        ("I work at Acme", "I also work at Globex", "I work at night", "I work for a startup"),
        ("My car is a Honda", "My car is red", "My car is old"),
        ("My address is 4 Elm Road", "My address is wrong", "My old address is 9 Oak Lane"),
        ("Standup is at 9", "Standup is cancelled tomorrow", "Standup is at 10 tomorrow"),
        ("I live in Paris", "I moved to Spotify", "I'm living in Rome for two weeks", "Tom is home"),
        ("I work at Acme", "I'm at Starbucks now", "I got laid off in 2009", "I left Acme for lunch"),
        ("My number is 555-0100", "Call me on 555-0199 tonight", "My phone is a Pixel 9"),
        ("My email is a@example.com", "My email is b@example.com for invoices"),
        ("I drive a Honda", "I bought a Kia for my son", "I bought a Ford charger", "I sold the Kia"),
        ("I drive a Honda", "I bought a Ford in 1998", "I got a Kia from Hertz", "I have a Kia and a Ford"),
        ("I take my coffee black", "I take my tea with milk", "I like my coffee machine"),
        ("Call me Liz", "I go by they/them", "I go by train", "I go by Tesco every day", "Call me Monday"),
        ("I prefer email", "Contact me by Friday"),
        ("My number is 555-0100", "her dentist is Dr. Oko, number is 555-0199"),
        ("I work at Acme", "I joined Rotary", "I started at Pilates", "I work for Dana"),
        ("I live in Paris", "I moved to Notion", "I live in France", "I live in Belleville"),
        ("My name is Ana", "Hi, I'm Peruvian", "I'm Catholic"),
        ("I'm a nurse", "I'm a translator"),
        ("I drive a Honda", "I drive a Vespa"),
    ],
)
def test_only_the_same_thing_is_replaced(messages):
    assert current(*messages) == " | ".join(messages)


NOTES = [
    "I used to live in Paris",
    "I wish I lived in Rome",
    "I want to retire and live in Rome",
    "If I get the job, I work at Acme",
    "I live in Paris, right?",
    'She said "Hello. I live in Paris. I work at Acme."',
    "He says I live in Paris and I work at Acme",
    "Bob wrote: I live in Paris",
    "Bob: I live in Paris",
    "[3/4/26, 10:15] Bob: I live in Paris",
    "Bob Oko  10:15 AM\nI live in Paris",
    "turns out shes allergic to cats",
    "I live in Paris. Just kidding",
    "I moved to Rome when I was five",
    "I live in Oslo in the summer",
    "I'm working at Starbucks today",
    "I don't live in Paris",
    "I'm not vegan",
    "The meeting might move to Friday",
    "The meeting is not until Friday",
    "The meeting was on Tuesday",
    "Make the reservation at 7pm",
    "Don't deploy until 5pm",
    "I dislike hot and spicy food",
    "Love the photo!",
    "I'm 5 minutes away",
    "Tom moved in May",
    "会议改到周四",
    "Ich wohne in Berlin",
]


@pytest.mark.parametrize("text", NOTES)
def test_what_is_not_plainly_asserted_is_kept_in_the_speakers_words(text):
    kept = [(d.kind, d.category, d.key, d.value, d.text, d.own) for d in read(text) if not d.retract]
    assert kept == [("note", "user", "note", text, text, True)]


def test_the_rest_of_a_message_is_one_note_without_its_small_talk():
    drafts = read("Hey Mel! I ran a race on Sunday. I live in Leeds. The finish was muddy! How are you?")
    assert [draft.text for draft in drafts] == [
        "I live in Leeds.",
        "I ran a race on Sunday. The finish was muddy!",
    ]


def test_two_values_in_one_message_are_both_kept_and_the_later_is_the_fact():
    said = "The launch is Monday. Sorry, actually it's Friday."
    assert keyed(said) == ["launch/date=Friday (2026-03-06)"]
    assert read(said)[-1].text == "The launch is Monday (2026-03-09). The launch is Friday (2026-03-06)."


def test_a_past_state_that_is_no_old_value_is_kept():
    assert read("The audit was awful, but it's now on Friday")[-1].text == "The audit was awful."


def test_a_question_beside_a_fact_makes_no_note():
    assert [draft.key for draft in read("I moved to Rome. When is my Acme meeting?")] == ["lives in"]


def test_a_pronoun_means_the_subject_before():
    assert keyed("My sister moved to Rome. She works at Fiat.") == [
        "sister/lives in=Rome",
        "sister/works at=Fiat",
    ]


def test_own_subjects_and_relations_are_marked():
    marks = {
        d.category: (d.own, d.relates)
        for d in read("My brother is vegan, I work at Acme; Noor leads billing")
    }
    assert marks == {"brother": (True, False), "user": (True, True), "billing": (False, True)}


@pytest.mark.parametrize(
    ("before", "answer", "fact"),
    [
        ("When is the audit?", "Thursday", "audit/date=Thursday (2026-03-05)"),
        ("Nice to meet you! Where do you live?", "in Lisbon", "user/lives in=Lisbon"),
        ("What’s your favourite food?", "It's ramen", "user/favorite food=ramen"),
        ("Are you vegan?", "yep", "user/diet=vegan"),
        ("When is the audit?", "My cat is called Miso", "cat/name=Miso"),
    ],
)
def test_a_short_answer_is_read_with_its_question(before, answer, fact):
    assert keyed(answer, before) == [fact]


def test_an_answer_that_fits_no_key_is_noted_with_its_question():
    assert [draft.text for draft in read("The Ritz", "Which hotel was it?")] == [
        "Which hotel was it? The Ritz"
    ]


def test_only_the_temporary_part_of_a_message_expires():
    drafts = read("staging is frozen until 17:00. I'm in Berlin until Friday. I bought a bike.")
    ends = [draft.expires_at and f"{draft.expires_at:%a %H:%M}" for draft in drafts]
    assert ends == ["Tue 17:00", "Fri 23:59", None]


@pytest.mark.parametrize(
    "text",
    [
        "Staging was frozen until 17:00",
        "The shop is open until 9",
        "I'm busy until 5 every day",
        "My passport is valid until March 9",
        "The audit is postponed until Friday",
        "The audit is tomorrow",
        "I ran a marathon today",
    ],
)
def test_lasting_facts_and_events_never_expire(text):
    assert {draft.expires_at for draft in read(text)} == {None}


def test_a_long_message_makes_few_drafts_and_loses_no_word():
    text = " ".join(f"Parcel{number} arrived damaged." for number in range(2400))
    drafts = read(text)
    assert len(drafts) <= 32
    assert " ".join(draft.text for draft in drafts) == text


@pytest.mark.timeout(30)
@pytest.mark.parametrize(
    "unit", ["a", "ha", "1 ", "((( ", "'s ", "好", "I live in Paris and ", "my a is B, " * 35 + ". "]
)
def test_hostile_text_is_read_into_a_bounded_number_of_drafts(unit):
    turn = Said("I " + unit * (65_536 // len(unit)) + "x", TUESDAY, "slack:U1", before=unit * 9000)
    assert (noise_reason(turn), is_question(turn.text)) == (None, False)
    assert 0 < len(read_turn(turn)) < 100


def test_spliced_sentences_always_give_sound_drafts():
    rng = random.Random(7)
    pieces = [text.split() for text in (*STATEMENTS, *NOTES)]
    for _ in range(3000):
        first, second = rng.choice(pieces), rng.choice(pieces)
        joint = rng.choice(["", "and", ",", "'s", "İ", "²", "٣", "until", "?"])
        text = " ".join([*first[: rng.randint(0, len(first))], joint, *second[rng.randint(0, len(second)) :]])
        for draft in read(text, rng.choice([None, "When is the audit?", "Where do you live?"])):
            assert draft.text.strip() and draft.value != "", text
            assert 0 < len(draft.category) <= 256 and 0 < len(draft.key) <= 256, text


@pytest.mark.parametrize(
    "said",
    [
        "Got this from Marco:\nI live in Rome now",
        "Can you proofread this?\n\nMy name is Jonas Weber. I live in Hamburg.",
        "Dear Sir,\nI work at Airbus.",
        "I work at Starbucks when the wifi is down",
        "Order is placed. My number is 4471",
        "I'm allergic to peanuts, order carefully",
    ],
)
def test_pasted_text_and_look_alikes_are_only_notes(said):
    assert {draft.kind for draft in read_turn(Said(said, datetime.now(UTC), "chat:ana"))} == {"note"}


def test_an_order_after_a_comma_is_not_put_in_the_speakers_mouth():
    drafts = read_turn(Said("I moved to Rome, come visit", datetime.now(UTC), "chat:ana"))
    assert [draft.text for draft in drafts] == ["I moved to Rome", "come visit."]
