"""Erasure and export."""

import json
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, timezone

import msgspec
import pytest

from factbus import AuditQuery, Invalid, NotFound, Place
from language.keywords import hashed, keywords
from tests.model_double import ModelDouble
from tests.stack import eventually, heard

ADA, PHONE, BOB = Place("slack", "Uquokka"), Place("whatsapp", "quokka1555"), Place("slack", "bob")
ADA_IN_TEAM, BOB_IN_TEAM = Place("slack", "Uquokka", "Cwombat"), Place("slack", "bob", "Cwombat")
YESTERDAY = datetime.now(UTC) - timedelta(days=1)
WITH_REST = "SELECT 1 FROM factbus.messages WHERE body->>'rest' LIKE 'The spare key%%' AND space = %s"
VECTORS_OF_TURNS = (
    "SELECT 1 FROM factbus.vectors v JOIN factbus.messages m ON m.id = v.slot WHERE v.space = %s"
)


@pytest.fixture(scope="module")
def install(module_stack):
    stack = module_stack(FACTBUS_EMBEDDER="Xenova/all-MiniLM-L6-v2", FACTBUS_LEASE=5)
    stack.start("serve", "all")
    return stack


@pytest.fixture
def space(install):
    """Everything by Ada holds "quokka", and everything in the team "wombat"."""
    space = install.space()
    tony = space.agent("tony")
    space.client.link(ADA.handle, PHONE.handle)
    space.say("My favorite animal is the quokka", ADA, id="1", sender_name="Ada Quokka")
    space.say("My favorite animal is the quokka cub", PHONE, id="2", session="quokka")
    space.say("Where do quokkas live?", ADA)
    space.say("The quokka lives on Rottnest.", ADA, role="assistant")
    space.say("the quokka census is on 3 March 2031", PHONE, at=datetime.now(timezone(timedelta(hours=8))))
    space.say("Your quokka shed needs a wombat door.", ADA_IN_TEAM, role="assistant")
    space.say("The standup is at 9:00", BOB_IN_TEAM, at=YESTERDAY)
    space.say("The standup is at 10:30", ADA_IN_TEAM, sender_name="Ada Quokka")
    space.say("I keep a wombat in the quokka shed", ADA_IN_TEAM)
    space.say("Did anyone feed the quokka and the wombat?", ADA_IN_TEAM)
    space.say("Ada keeps a wombat in a quokka shed.", BOB_IN_TEAM, role="assistant")
    space.say("I live in Oslo", BOB)
    tony.remember("pets", "quokka", "wombat quokka", ADA_IN_TEAM, shared=True)
    space.client.remember("pets", "quokka", "a second wombat quokka", ADA_IN_TEAM, shared=True)
    space.client.know("quokka", "eats", "leaves", ADA)
    space.client.remember("quokka", "forgotten", "quokka", ADA)
    space.client.forget("quokka", "forgotten", ADA)
    space.client.send("tony", "about the quokka and the wombat", ADA_IN_TEAM)
    tony.update_profile({"tone": "dry"})
    space.client.search("quokka", ADA)
    yield space
    space.client.erase(space=space.name)
    space.close()


def test_after_erasing_a_person_no_table_or_key_holds_their_text(space):
    assert "quokka" in space.stack.everything_stored()
    before = space.client.facts(BOB_IN_TEAM)
    with space.client.subscribe(ADA) as updates:
        held = {fact.id for fact in space.client.facts(ADA).facts}
        erased = space.client.erase(PHONE.handle)
        told = heard(space, updates)
    assert "quokka" not in space.stack.everything_stored().lower()
    assert (erased.messages, erased.claims > 5) == (9, True)
    assert told[-1].kind == "reload"
    assert {update.fact.id for update in told[:-1] if update.kind == "retracted"} <= held
    assert space.texts(ADA) == space.texts(PHONE) == space.texts() == ""
    assert space.client.search("quokka", ADA) == []
    assert "Oslo" in space.texts(BOB)
    assert "9:00" in space.texts(BOB_IN_TEAM)

    # Even a subscriber that replays the whole log hears no word of it, and ends up right.
    view, replay = {}, heard(space, space.client.subscribe(BOB_IN_TEAM, after=0))
    for update in replay:
        view[update.fact.slot] = update.fact.id if update.kind == "fact" else None
    assert set(view.values()) - {None} == {fact.id for fact in space.client.facts(BOB_IN_TEAM).facts}
    assert "quokka" not in repr(replay).lower()
    assert before.facts


def test_an_erased_persons_turns_days_and_zone_leave_no_trace(space):
    def traces():
        blocks = [space.client.context("quokka", place, budget=9000) for place in (ADA, BOB_IN_TEAM)]
        turns = " ".join(turn.text for block in blocks for turn in block.turns)
        stored = space.stack.everything_stored()
        return [
            *(said in turns for said in ("Where do", "Rottnest", "wombat door")),
            *(
                form in stored
                for form in ("Ada keeps", "2031-03-03", "+08:00", str(*hashed(keywords("quokka"))))
            ),
            bool(space.stack.sql(VECTORS_OF_TURNS, space.name)),
        ]

    eventually(lambda: all(traces()))
    space.client.erase(ADA.handle)
    assert traces() == [False] * 8


@pytest.mark.parametrize(
    ("place", "erasure"),
    [
        (PHONE, {"handle": ADA.handle}),
        (ADA_IN_TEAM, {"handle": PHONE.handle}),
        (ADA_IN_TEAM, {"channel": "slack", "group": "Cwombat"}),
        (ADA, None),
    ],
    ids=["person", "person in a group", "group", "space"],
)
def test_what_a_request_to_forget_has_hidden_is_erased_and_cannot_be_restored(space, place, erasure):
    space.say("I owe the numbat bank 48,200", place)
    space.say("That is a lot to owe the numbat bank.", place, role="assistant")
    request = space.say("please forget what I told you about the numbat bank", place)
    eventually(lambda: "numbat" not in space.everything_readable([place]))
    assert "numbat" in space.stack.everything_stored()
    space.client.erase(**erasure or {"space": space.name})
    stored = space.stack.everything_stored()
    assert [form for form in ("numbat", str(*hashed(keywords("numbat")))) if form in stored] == []
    with pytest.raises(NotFound):
        space.client.restore(request.id)


def test_redelivered_messages_do_not_bring_it_back_but_a_new_one_is_learned(space):
    space.client.erase(ADA.handle)
    again = [
        space.say("My favorite animal is the quokka", ADA, id="1"),
        space.say("I once saw a quokka", PHONE, id="never seen", at=YESTERDAY),
        space.say("Is a quokka a good pet?", ADA, at=YESTERDAY),
    ]
    assert {(receipt.status, "erasure" in receipt.reason) for receipt in again} == {("no_facts", True)}
    assert "quokka" not in space.stack.everything_stored().lower()
    assert space.say("I live in Lima", ADA).status == "stored"


def test_erasing_a_group_takes_its_facts_from_its_speakers_too(space):
    with space.client.subscribe(BOB_IN_TEAM) as updates:
        held = {fact.id for fact in space.client.facts(BOB_IN_TEAM).facts}
        space.client.erase(channel="slack", group="Cwombat")
        assert {(update.kind, update.fact.id) for update in heard(space, updates)} == {
            ("retracted", one) for one in held
        }
    assert "wombat" not in space.stack.everything_stored().lower()
    assert ("quokka cub" in space.texts(ADA), "standup" in space.texts(ADA)) == (True, False)


def test_erasing_a_space_leaves_other_spaces_whole(space):
    other = space.stack.space()
    other.say("I live in Lima", BOB)
    with pytest.raises(Invalid):
        space.client.erase(space=other.name)
    assert space.http.post("/v1/erase", json={}).status_code == 400
    with space.client.subscribe(BOB) as updates, other.client.subscribe(BOB) as others:
        assert space.client.search("Oslo", BOB)
        space.client.erase(space=space.name)
        assert updates.next(timeout=30).kind == "reload"
        assert heard(other, others) == []
    stored = space.stack.everything_stored().lower()
    assert [word for word in ("quokka", "wombat", "oslo", "tone") if word in stored] == []
    assert space.client.search("Oslo", BOB) == []
    assert "Lima" in other.texts(BOB)


def test_work_in_flight_is_erased_too(new_stack):
    with ModelDouble() as model:
        stack = new_stack(FACTBUS_MODEL="double", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none")
        _, filtering, *_ = stack.start("serve", "filter", "extract", "resolve")
        space = stack.space()
        model.hold()
        being_read = space.client.say("My favorite animal is the quokka", ADA)
        model.wait_for(1)
        stack.stop(filtering, signal.SIGKILL)
        queued, kept = (
            space.client.say(*said) for said in [("I own a quokka", ADA), ("I live in Oslo", BOB)]
        )
        space.client.erase(ADA.handle)
        assert "quokka" not in stack.everything_stored().lower()
        model.release()
        stack.start("filter")
        eventually(
            lambda: (
                space.client.receipt(kept.id).status == "stored"
                and not stack.redis.xlen("factbus:candidates")
            )
        )
        space.say("I like tea", BOB)
    assert [space.client.receipt(one.id).status for one in (being_read, queued)] == ["no_facts"] * 2
    assert "quokka" not in stack.everything_stored().lower()


def test_what_a_model_added_or_has_yet_to_read_is_erased_too(model_stack, model):
    space, said = model_stack.space(), "I adopted a bilby"
    fact = {"subject": "me", "key": "pet", "value": "bilby", "text": said, "words": "marsupial"}
    model.facts = lambda _: [fact]
    space.say(f"{said}. The spare key is under the bandicoot statue.", ADA)
    model.facts = None
    with at_the_model(space, model, "My neighbour breeds dunnarts", ADA) as waiting:
        stored = space.stack.everything_stored()
        assert "marsupial" in stored and space.stack.sql(WITH_REST, space.name)
        space.client.erase(ADA.handle)
        assert space.client.context("dunnarts bandicoot", ADA).text == ""
    space.say("I like tea", ADA)  # it follows the model's answer to the other
    assert space.client.receipt(waiting.id).status == "no_facts"
    stored = space.stack.everything_stored()
    assert [word for word in ("bilby", "marsupial", "bandicoot", "dunnart") if word in stored] == []


def test_an_export_made_while_the_model_reads_loads_and_that_message_can_be_replayed(
    model_stack, model, new_stack, tmp_path
):
    space, empty = model_stack.space(), new_stack()
    with at_the_model(space, model, "I live in Lima", BOB):
        space.client.export(tmp_path / "space.jsonl")
    empty.start("serve", "all")
    loaded = empty.space(space.name)
    loaded.client.load(tmp_path / "space.jsonl")
    assert loaded.client.replay() == 1
    eventually(lambda: "Lima" in loaded.texts(BOB))


@contextmanager
def at_the_model(space, model, text, place):
    """The message is a pending turn, and the model's answer waits."""
    calls = len(model.requests)
    model.hold()
    try:
        receipt = space.client.say(text, place)
        model.wait_for(calls + 1)
        assert [turn.text for turn in space.client.context(text.split()[-1], place).turns][:1] == [text]
        yield receipt
    finally:
        model.release()


def as_stored(facts):
    """Without `standing`, which each install's index worker finds in its own time."""
    return sorted((msgspec.structs.replace(fact, standing=False) for fact in facts), key=lambda fact: fact.id)


def snapshot(space):
    places = [None, ADA, PHONE, BOB, BOB_IN_TEAM]
    tony = space.agent("tony")
    return (
        [as_stored(space.client.facts(place).facts) for place in places],
        as_stored(space.client.history("user", "favorite animal", ADA)),
        space.client.ask("quokka", ADA),
        space.client.audit(),
        tony.inbox(),
        tony.profile(),
    )


def test_an_export_loads_back_whole_into_an_empty_install(space, new_stack, tmp_path):
    tony = space.agent("tony")
    tony.inbox(ack=[tony.send("root", "hello"), tony.inbox()[0].id])
    file = tmp_path / "space.jsonl"
    assert space.run("export", "-o", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    empty = new_stack()
    empty.start("serve", "all")
    with pytest.raises(Invalid, match=space.name):
        empty.space().client.load(file)

    restored, lines = empty.space(space.name), file.read_text().splitlines()
    (tmp_path / "cut.jsonl").write_text("\n".join(lines[:-3]))
    with pytest.raises(Invalid, match="cut short"):
        restored.client.load(tmp_path / "cut.jsonl")
    assert restored.texts(scope="space") == ""

    file.write_text("\ufeff" + "\r\n\r\n".join(lines), newline="")
    for _ in range(2):
        restored.client.load(file)
        assert snapshot(restored) == snapshot(space)
    restored.say("My favorite animal is the yak", ADA, id="1")
    assert "yak" not in restored.texts(ADA)

    restored.client.erase(ADA.handle)
    restored.client.load(file)
    assert "quokka" not in empty.everything_stored().lower()


def test_a_persons_export_holds_what_they_said_and_nothing_of_others(space):
    done = space.run("export", PHONE.handle)
    assert done.returncode == 0, done.stderr
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert {kind for record in records[1:-1] for kind in record} == {
        "person",
        "message",
        "claim",
        "watermark",
        "zone",
    }
    assert sum("message" in record for record in records) == 9
    assert [word for word in ("bob", "Oslo", "9:00") if f'{word}"' in done.stdout] == []


def test_erasing_a_handle_that_was_unlinked_leaves_the_other_persons_records(space):
    space.client.link(BOB.handle, "slack:wrong")
    space.client.remember("bob", "desk", 7, BOB)
    space.client.unlink("slack:wrong")
    space.client.erase("slack:wrong")
    assert "slack:wrong" not in space.stack.everything_stored()
    assert [entry.new_value for entry in space.client.audit(AuditQuery(key="desk"))] == [7]
    replay = heard(space, space.client.subscribe(scope="space", after=0))
    assert [update.kind for update in replay if update.fact.key == "desk"] == ["fact"]


def test_their_words_go_from_answers_that_quote_them_and_from_corrections(space):
    space.say("Where should we hold the quokka party?", ADA_IN_TEAM)
    space.say("The Ritz", BOB_IN_TEAM)
    space.say("Where does the quokka live?", ADA_IN_TEAM)
    space.say("My favorite color is teal", BOB_IN_TEAM)
    space.client.correct(space.client.know("zoo", "keeps", "quokka", ADA, shared=True).id, "yak")
    assert "Ritz" in space.texts(BOB_IN_TEAM)
    space.client.erase(ADA.handle)
    assert "quokka" not in space.stack.everything_stored().lower()
    assert ("teal" in space.texts(BOB_IN_TEAM), "yak" in space.texts()) == (True, True)


@pytest.mark.parametrize(
    "record",
    [
        {"person": ["nocolon", "x:y"]},
        {"agent": {"agent": "broadcast", "display_name": "", "profile": 1, "version": 1}},
        {"watermark": ["key", "2026-01-01T00:00:00"]},
        {"message": {"id": "1", "status": "pending"}},
    ],
)
def test_a_damaged_record_is_refused(install, record):
    space = install.space()
    assert space.http.post("/v1/load", json={"space": space.name, "records": [record]}).status_code == 400
