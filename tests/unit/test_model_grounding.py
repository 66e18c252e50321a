"""What is kept of a model's proposals."""

import contextlib
import json
import random
from datetime import datetime, timedelta, timezone

import msgspec
import pytest

from language.model.grounding import Grounding
from language.model.reply import Proposal, Unusable, parse
from memory.drafts import Draft, KnownKey, Turn

PACIFIC = timezone(timedelta(hours=-8))
AT = datetime(2027, 3, 3, 23, 30, tzinfo=PACIFIC)
LABELS = {"slack:A": "Ana", "slack:B": "#2"}


def check(said, known=(), before=None, **fields):
    proposal = Proposal(**{"quote": said, "subject": "user", "key": "thing", "text": said} | fields)
    return Grounding(Turn(said, AT, "slack:A", "Ana", before=before), known, LABELS).check([proposal])


def kept(said, *context, **fields):
    (draft,), refused = check(said, *context, **fields)
    assert not refused
    return draft


def refusal(said, *context, **fields):
    drafts, refused = check(said, *context, **fields)
    assert (drafts, refused.total()) == ([], 1)
    return next(iter(refused))


@pytest.mark.parametrize("quote", ["I live in Paris", "", "...", "let me not think"])
def test_a_fact_that_cites_other_words_is_refused(quote):
    assert "citing" in refusal("let me think about that", quote=quote, value="think")


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I'm allergic to peanuts", "Peanut"),
        ("I moved to Zürich", "Zurich"),
        ("call me on (555) 123-4567", "5551234567"),
        ("standup is at 3pm", "15:00"),
        ("I have two kids", "2"),
        ("rent is 1,200 now", "1200"),
        ("the audit is tomorrow", "2027-03-04"),
        ("the audit is tomorrow", "tomorrow (Thursday 2027-03-04)"),
        ("Я живу в Москве", "Москва"),
        ("会议改到周四", "周四"),
        ("저는 서울에 살아요", "서울"),
    ],
)
def test_a_value_may_differ_in_form(said, value):
    assert kept(said, value=value).value == value


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I live in New York", "New Delhi"),
        ("I live in Austria", "Australia"),
        ("my number is 555 1234", "555 1235"),
        ("standup is at 10", "1"),
        ("I like tea", "2027-03-04"),
        ("I like tea", "true"),
        ("I like tea", ""),
        ("I like tea", None),
        ("会议改到周四", "Thursday"),
    ],
)
def test_a_value_that_was_not_said_is_refused(said, value):
    assert "value" in refusal(said, value=value)


def test_the_turn_before_is_a_source_only_when_confirmed():
    assert (
        kept("Yes", (), "Do you live in Oslo?", value="Oslo", text="I live in Oslo").text == "I live in Oslo"
    )
    assert "value" in refusal("I like tea", (), "You live in Paris. Anything else?", value="Paris")


@pytest.mark.parametrize(
    ("subject", "category"),
    [("I", "user"), ("Ana", "user"), ("My brother", "brother"), ("user's dog", "dog")],
)
def test_the_speaker_and_their_own_are_recognised(subject, category):
    draft = kept("so, vegan", subject=subject, value="vegan")
    assert (draft.category, draft.own) == (category, True)


def test_a_fact_is_not_filed_under_a_look_alike_or_a_label():
    known = [KnownKey("db-17", "thing", "Oslo", "value")]
    assert "subject" in refusal("db-18 is in Lima", known, subject="db-17", value="Lima")
    assert "subject" in refusal("he is in Lima", subject="#2", value="Lima")
    assert kept("it moves to rack 4", known, subject="db-17", value="rack 4").category == "db-17"


def test_a_new_key_is_spelled_as_the_built_in_extractor_spells_it():
    assert kept("blue is best", key="Favorite_Color", value="blue").key == "favorite color"


def test_a_known_key_keeps_its_spelling_and_a_set_stays_a_set():
    known = [KnownKey("Noor", "work areas", "billing", "member")]
    draft = kept("Noor also reviews security", known, subject="noor", key="Work_Areas", value="security")
    assert (draft.category, draft.key, draft.kind) == ("Noor", "work areas", "member")


@pytest.mark.parametrize(
    ("said", "text", "expected"),
    [
        ("so yeah Lima is home", "My home is in Lima", "My home is in Lima"),
        ("I live in Lima", "I live in Lima with Bob", "I live in Lima"),
        ("I am not in Lima", "I am in Lima", "I am not in Lima"),
        ("Ahora vivo en Lima", "I now live in Lima", "Ahora vivo en Lima"),
        ("I moved from Oslo to Lima", "I moved from Oslo to Lima", "My city: Lima"),
    ],
)
def test_the_statement_holds_no_invention_translation_or_old_value(said, text, expected):
    known = [KnownKey("user", "city", "Oslo", "value")]
    assert kept(said, known, key="city", value="Lima", text=text).text == expected


def test_a_relative_date_keeps_its_day_beside_it():
    draft = kept("the audit is tomorrow", subject="audit", value="tomorrow (2027-03-04)")
    assert draft.text == "the audit is tomorrow (2027-03-04)"


@pytest.mark.parametrize(
    ("said", "until", "expected"),
    [
        ("frozen until 17:00", "2027-03-04T17:00", datetime(2027, 3, 4, 17, tzinfo=PACIFIC)),
        ("frozen until 17:00", "2027-03-04T17:00:00Z", datetime(2027, 3, 4, 17, tzinfo=PACIFIC)),
        ("frozen until 17:00 UTC", "2027-03-04T17:00:00Z", datetime(2027, 3, 4, 9, tzinfo=PACIFIC)),
        ("frozen through Friday", "2027-03-05", datetime(2027, 3, 6, tzinfo=PACIFIC)),
        ("frozen for good", "2027-03-05", None),
        ("frozen until 17:00", "2020-01-01", None),
        ("frozen until 17:00", "9999-12-31", None),
        ("frozen until 17:00", "soon", None),
    ],
)
def test_expiry_is_in_the_senders_zone_and_never_invented(said, until, expected):
    assert kept(said, value="frozen", until=until).expires_at == expected


def test_a_retraction_names_the_stored_value():
    known = [KnownKey("user", "likes", "Jazz", "member")]
    draft = kept("I no longer like jazz", known, key="likes", value="jazz", retract=True)
    assert (draft.retract, draft.kind, draft.value) == (True, "member", "Jazz")
    draft = kept("the audit is cancelled", subject="audit", value="", retract=True)
    assert (draft.retract, draft.value) == (True, None)


def test_an_unfounded_retraction_changes_nothing():
    theirs = [KnownKey("user", "city", "Oslo", "value", "slack:B")]
    assert "retracting" in refusal("I don't mind", theirs, key="city", value="", retract=True)
    said = "I live in Oslo"
    assert kept(said, key="city", value="Oslo", retract=True) == Draft(
        "user", "note", said, said, "note", True
    )


def test_a_secret_or_an_oversize_name_is_refused():
    assert "secret" in refusal("the wifi one is swordfish", subject="wifi", key="password", value="swordfish")
    assert "secret" in refusal("my login is [secret]", value="[secret]")
    assert "key" in refusal("I like tea", key="k" * 300, value="tea")


def test_a_fact_goes_to_the_turn_that_it_cites():
    fact = {"quote": "q", "subject": "user", "key": "likes", "value": ["tea", "jazz"]}
    first, second = parse(json.dumps({"facts": [fact | {"id": 2}]}), 2)
    assert (first, [(p.value, p.kind) for p in second]) == ([], [("tea", "member"), ("jazz", "member")])
    with pytest.raises(Unusable):
        parse(json.dumps({"facts": [fact | {"id": 3}]}), 2)


def test_any_reply_gives_storable_drafts_or_is_unusable():
    said = "I no longer like tea at 10"
    good = {"id": 1, "quote": said, "subject": "user", "key": "k", "value": "tea", "text": said}
    odd = [
        None,
        True,
        10,
        -1,
        1e999,
        float("nan"),
        "",
        "\x00tea",
        "tea\ud83d",
        "İ" * 200,
        [],
        ["tea"],
        [[1]],
        {},
    ]
    odd += ["note", "member", "0001-01-01T00:00+23:59", "2027-03-09", "９９:００", "²", "my ", "("]
    rng, stored = random.Random(4), 0
    for _ in range(3_000):
        names = rng.sample(Proposal.__struct_fields__, 2)
        content = json.dumps({"facts": [good | {name: rng.choice(odd) for name in names}]})
        if rng.random() < 0.2:
            cut = rng.randrange(len(content))
            content = content[:cut] + rng.choice(['"', "}", "</think>", "\ud83d", ""]) + content[cut + 1 :]
        with contextlib.suppress(Unusable):
            drafts, _ = Grounding(Turn(said, AT, "slack:A"), [], LABELS).check(parse(content, 1)[0])
            assert b"\\u0000" not in msgspec.json.encode(drafts)
            assert all(0 < len(name) <= 256 for draft in drafts for name in (draft.category, draft.key))
            stored += len(drafts)
    assert stored > 100
