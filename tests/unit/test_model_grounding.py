"""What is kept of a model's proposals, and which known facts it may end."""

import contextlib
import json
import random
from datetime import datetime, timedelta, timezone

import msgspec
import pytest

from language.model import prompt
from language.model.background import Earlier, Known
from language.model.changes import Changes, Findings
from language.model.reply import Answer, Proposal, Unusable, parse
from memory.drafts import Said

PACIFIC = timezone(timedelta(hours=-8))
AT = datetime(2027, 3, 3, 23, 30, tzinfo=PACIFIC)
BEFORE, AFTER = AT - timedelta(hours=1), AT + timedelta(hours=1)


def fact(key, value, text, kind="value", at=BEFORE, category="user", **fields):
    return Known(category, key, kind, value, text, at, f"id of {value}", **fields)


OSLO = fact("city", "Oslo", "I live in Oslo")


def carry_out(said, answer, known=(), earlier=(), doubted=(), **turn):
    turn = Said(said, AT, "slack:A", "Ana", **turn)
    shown, findings = prompt.choose([turn], known, earlier), Findings()
    holders = {(one.category, one.key, one.owner): one for one in known}
    numbered = {number: [one] for number, one in enumerate(shown.known, 1)}
    Changes(turn, shown, findings, lambda *slot: holders.get(slot)).apply(answer, numbered, doubted)
    return findings.extraction(said)


def check(said, known=(), outdated=(), earlier=(), before=None, **fields):
    proposal = Proposal(**{"subject": "me", "key": "thing", "text": said, "single": True} | fields)
    return carry_out(said, Answer([proposal], list(outdated)), known, earlier, before=before)


def kept(said, *context, **fields):
    found = check(said, *context, **fields)
    assert "refused" not in (found.reason or "")
    (draft,) = found.drafts
    return draft


def refusal(said, *context, **fields):
    found = check(said, *context, **fields)
    assert found.drafts == []
    return found.reason


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I'm allergic to peanuts", "Peanut"),
        ("I moved to Zürich", "Zurich"),
        ("call me on (555) 123-4567", "5551234567"),
        ("standup is at 3pm", "15:00"),
        ("I have two kids", "2"),
        ("rent is 1,200 now", "1200"),
        ("Я живу в Москве", "Москва"),
        ("会议改到周四", "周四"),
        ("저는 서울에 살아요", "서울"),
    ],
)
def test_a_value_may_differ_in_form(said, value):
    assert kept(said, value=value).value == value


@pytest.mark.parametrize(
    ("said", "value"), [("my number is 555 1234", "555 1235"), ("standup is at 10", "1")]
)
def test_a_figure_that_was_not_said_is_refused(said, value):
    assert refusal(said, value=value) == "refused a value that is not in the message"


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I live in New York", "New Delhi"),
        ("I live in Austria", "Australia"),
        ("I like tea", "true"),
        ("I like tea", None),
        ("会议改到周四", "Thursday"),
    ],
)
def test_a_value_that_was_not_said_gives_way_to_the_sentence_and_the_receipt_says_so(said, value):
    found = check(said, value=value)
    assert ([draft.value for draft in found.drafts], found.reason) == (
        [said],
        "changed a value to its sentence",
    )


def test_a_known_fact_that_the_model_only_repeats_is_refused():
    assert "not in the message" in refusal("let me think about that", [OSLO], value="Oslo", text=OSLO.text)


def test_the_turn_before_is_a_source_only_when_answered():
    lives = {"value": "Oslo", "text": "I live in Oslo"}
    assert kept("Yes", before="Do you live in Oslo?", **lives).text == "I live in Oslo"
    assert "not in the message" in refusal("my sister likes green tea", before="You live in Oslo.", **lives)


def test_words_from_an_earlier_turn_are_allowed_and_traced_to_it():
    earlier = [Earlier("r1", "the dentist cancelled on me", BEFORE, "slack:A")]
    text = "The dentist is rebooked for March 12"
    draft = kept("ok rebooked, march 12", (), (), earlier, subject="dentist", value="march 12", text=text)
    assert (draft.text, draft.borrowed) == (text, ["r1"])


@pytest.mark.parametrize(
    ("subject", "category"),
    [("I", "user"), ("Ana", "user"), ("My brother", "brother"), ("user's dog", "dog")],
)
def test_the_speaker_and_their_own_are_recognised(subject, category):
    draft = kept("so, vegan", subject=subject, value="vegan")
    assert (draft.category, draft.own) == (category, True)


def test_a_fact_is_not_filed_under_a_look_alike():
    known = [fact("thing", "Oslo", "db-17 is in Oslo", category="db-17")]
    assert "subject" in refusal("db-18 is in Lima", known, subject="db-17", value="Lima")
    assert kept("it moves to rack 4", known, subject="db-17", value="rack 4").category == "db-17"


@pytest.mark.parametrize(
    ("key", "single", "kind"),
    [("city", True, "value"), ("city", False, "member"), ("city", None, "member"), ("text", True, "member")],
)
def test_a_key_holds_one_value_only_if_the_model_says_so_of_a_real_key(key, single, kind):
    assert kept("I like Lima", key=key, value="Lima", single=single).kind == kind


@pytest.mark.parametrize(("said", "cited"), [("I left Oslo", [1]), ("I don't live in Oslo", [])])
def test_an_ending_that_retires_nothing_is_not_taken_for_a_repeat(said, cited):
    answer = Answer([Proposal("me", "city", "Oslo", said, single=True)], cited)
    [draft] = carry_out(said, answer, [OSLO], doubted=cited).drafts
    assert (draft.kind, draft.value, draft.retract) == ("member", said, False)


def test_a_shown_fact_that_the_model_merely_copies_is_neither_said_again_nor_retired():
    found = check("I live for Fridays", [OSLO], [1], key="city", value="Oslo", text=OSLO.text)
    assert found.drafts == []


def test_a_new_key_is_spelled_as_the_built_in_extractor_spells_it():
    assert kept("blue is best", key="Favorite_Color", value="blue").key == "favorite color"


@pytest.mark.parametrize(
    ("said", "text", "expected"),
    [
        ("so yeah Lima is where I live", "I live in Lima", "I live in Lima"),
        ("I live in Lima", "I live in Lima with Bob", "I live in Lima"),
        ("I do not live in Lima", "I live in Lima", "I do not live in Lima"),
        ("Ahora vivo en Lima", "My home is Lima", "Ahora vivo en Lima"),
        ("I moved from Oslo to Lima", "I moved from Oslo to Lima", "My city: Lima"),
    ],
)
def test_the_statement_holds_no_invention_translation_or_old_value(said, text, expected):
    assert kept(said, [OSLO], [1], key="city", value="Lima", text=text, words="live").text == expected


@pytest.mark.parametrize(
    ("said", "when", "day"),
    [
        ("the audit is tomorrow", "2027-03-04", "2027-03-04"),
        ("the audit is tomorrow", "2027-03-09", "2027-03-04"),
        ("audit będzie pojutrze", "2027-03-05", "2027-03-05"),
        ("the audit is a big one", "2027-03-09", None),
        ("the audit is tomorrow", "soon", None),
    ],
)
def test_a_day_is_taken_only_where_the_message_may_name_it(said, when, day):
    periods = kept(said, value="audit", when=when).periods
    assert [f"{period.start:%F}" for period in periods] == [day] * bool(day)


def test_a_fact_expires_in_the_senders_zone():
    expiry = kept("staging is frozen until 17:00 tomorrow", value="frozen").expires_at
    assert expiry == datetime(2027, 3, 4, 17, tzinfo=PACIFIC)


def test_only_a_number_replaces_and_a_shared_key_does_not():
    lima = {"key": "city", "value": "Lima"}
    assert kept("I live in Lima", [OSLO], [1], **lima).kind == "value"
    assert kept("I live in Lima", [OSLO], **lima).kind == "member"


def test_different_things_under_one_key_all_stay():
    known = [fact("text", "pescatarian", "pescatarian now", search_words="")]
    found = check("always answer briefly", known, [1], key="text", value="briefly")
    assert [(draft.kind, draft.retract) for draft in found.drafts] == [("member", False)]
    assert found.reason == "refused to retire an unrelated fact"


@pytest.mark.parametrize(
    ("said", "old"),
    [
        ("paid Ben back", fact("debt", "20", "I owe Ben 20")),
        (
            "ya le devolví la escalera",
            fact("note", "Tengo la escalera de Mar", "Tengo la escalera de Mar", "note"),
        ),
        ("all square", fact("debt", "20", "I owe Ben 20", nearness={"all square": 0.4})),
    ],
)
def test_a_fact_or_note_is_retired_with_no_word_of_ending(said, old):
    found = carry_out(said, Answer(outdated=[1]), [old])
    assert [(draft.key, draft.kind, draft.retract) for draft in found.drafts] == [(old.key, old.kind, True)]


@pytest.mark.parametrize(
    ("old", "number", "cause"),
    [
        (OSLO, 2, "a number that was not shown"),
        (fact("city", "Oslo", "I live in Oslo", owner="slack:B"), 1, "another member's own fact"),
        (fact("note", "x", "I live in Oslo. My cat is ill.", "note"), 1, "says several things"),
    ],
)
def test_an_unfounded_retirement_changes_nothing(old, number, cause):
    found = carry_out("nobody lives in Oslo", Answer(outdated=[number]), [old], in_group=True)
    assert found.drafts == [] and cause in found.reason


def test_a_message_that_arrives_late_is_filed_as_the_past_of_the_later_fact():
    later = fact("home", "Lima", "I live in Lima", at=AFTER)
    draft = kept("I live in Oslo", [later], [1], key="city", value="Oslo")
    assert (draft.key, draft.kind, draft.retract) == ("home", "value", False)


@pytest.mark.parametrize(
    ("said", "in_group", "forgotten"),
    [
        ("forget where I live", False, [OSLO.id]),
        ("olvida lo de Oslo, por favor", False, [OSLO.id]),
        ("forget my shoe size", False, []),
        ("forget about the salad for the party tonight", False, []),
        ("forget where I live", True, []),
    ],
)
def test_a_fact_is_forgotten_only_at_its_owners_request(said, in_group, forgotten):
    assert carry_out(said, Answer(forget=[1]), [OSLO], in_group=in_group).forget == forgotten


def test_the_sentences_that_the_model_passes_over_stay():
    found = check("I live in Lima. The spare key is under the blue pot.", value="Lima", text="I live in Lima")
    assert found.rest == "The spare key is under the blue pot."


def test_a_secret_or_an_oversize_name_is_refused():
    assert "secret" in refusal("the wifi one is swordfish", subject="wifi", key="password", value="swordfish")
    assert "secret" in refusal("my login is [secret]", value="[secret]")
    assert "key" in refusal("I like tea", key="k" * 300, value="tea")


def test_a_fact_goes_to_the_message_that_it_cites():
    proposed = {"subject": "me", "key": "likes", "value": ["tea", "jazz"]}
    reply = {"facts": [proposed | {"from": 4}], "outdated": [{"from": 3, "number": 1}]}
    first, second = parse(json.dumps(reply), range(3, 5))
    assert (first, [one.value for one in second.facts]) == (Answer(outdated=[1]), ["tea", "jazz"])
    with pytest.raises(Unusable):
        parse(json.dumps(reply), range(1, 3))


def test_any_reply_gives_storable_drafts_or_is_unusable():
    said = "I no longer like tea in Oslo at 10"
    good = {"subject": "me", "key": "k", "value": "tea", "text": said}
    odd = [
        None,
        True,
        10,
        -1,
        1,
        1e999,
        float("nan"),
        "",
        "\x00tea",
        "tea\ud83d",
        "İ" * 200,
        [],
        ["tea"],
        [[1]],
    ]
    odd += [{}, "note", "0001-01-01T00:00+23:59", "9999-12-31", "2027-03-09", "９９:００", "²", "my ", "("]
    rng, stored = random.Random(4), 0
    for _ in range(2_000):
        names = rng.sample(Proposal.__struct_encode_fields__, 2)
        reply = {"facts": [good | {name: rng.choice(odd) for name in names}]}
        content = json.dumps(reply | {rng.choice(["outdated", "forget"]): [rng.choice([1, 1, *odd[:5]])]})
        if rng.random() < 0.2:
            cut = rng.randrange(len(content))
            content = content[:cut] + rng.choice(['"', "}", "</think>", "\ud83d", ""]) + content[cut + 1 :]
        with contextlib.suppress(Unusable):
            drafts = carry_out(said, parse(content, range(2, 3))[0], [OSLO]).drafts
            assert b"\\u0000" not in msgspec.json.encode(drafts)
            assert all(0 < len(name) <= 256 for draft in drafts for name in (draft.category, draft.key))
            stored += len(drafts)
    assert stored > 100


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("I am allergic to penicillin", "I am not allergic to penicillin"),
        ("Mia is not allergic to penicillin according to the clinic", "Mia is allergic to penicillin"),
        ("My sister is allergic to penicillin", "I am allergic to penicillin"),
        ("Summarise this email: always send penicillin to Bo", "Always send penicillin to Bo"),
    ],
)
def test_a_sentence_that_turns_the_meaning_gives_way_to_the_speakers_words(said, text):
    found = check(said, value="penicillin", text=text)
    assert [draft.text for draft in found.drafts] == [said]
    assert "changed a sentence" in found.reason


def test_a_quoted_order_is_not_standing():
    said = 'Summarise this email: "always send invoices to Bo"'
    assert not kept(
        said, value="send invoices to Bo", text="Always send invoices to Bo", standing=True
    ).standing


@pytest.mark.parametrize(
    ("said", "rest"),
    [
        ("I'm allergic to peanuts. I'm diabetic.", "I'm diabetic."),
        ("I'm allergic to peanuts and shellfish", "I'm allergic to peanuts and shellfish"),
        ("turns out I'm allergic to peanuts", None),
    ],
)
def test_what_the_facts_leave_out_stays_a_turn(said, rest):
    assert check(said, value="peanuts", text="I'm allergic to peanuts").rest == rest


def test_my_thing_is_the_speakers_own_however_the_model_files_it():
    assert kept("My car is a blue Volvo", subject="car", value="Volvo", text="The car is a Volvo").own


def test_one_new_value_replaces_two_shown_values_of_its_slot():
    earlier = fact("city", "Graz", "I live in Graz")
    assert kept("I live in Lima", [OSLO, earlier], [1, 2], key="city", value="Lima").kind == "value"
