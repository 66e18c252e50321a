"""What a model's answers do to memory, through real processes. The replies here are scripted."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from factbus import Place
from tests.model_double import messages_of, sent, verdict
from tests.stack import eventually

ADA, ADA_IN_GROUP, BOB_IN_GROUP = (
    Place("slack", "ada"),
    Place("slack", "ada", "C1"),
    Place("slack", "bob", "C1"),
)
TODAY = datetime.now(UTC)
LAST_WEEK, YESTERDAY = TODAY - timedelta(7), TODAY - timedelta(1)
LADDER, RETURNED = "I borrowed a ladder from Ines", "gave Ines her ladder back"
HANDED = "I handed the ladder over to Ines"
CHOIR, BAND = "I sing with the Harbour choir", "swapped the choir for the Quayside band"


def fact(key, value, text, **more):
    return {"subject": "me", "key": key, "value": value, "text": text, "single": True} | more


SCRIPT = {
    LADDER: {"facts": [fact("borrowed", "ladder", LADDER)]},
    RETURNED: {"outdated": "ladder"},
    HANDED: {"facts": [fact("returned", "ladder", HANDED)]},
    CHOIR: {"facts": [fact("ensemble", "Harbour choir", CHOIR, standing=True)]},
    BAND: {
        "facts": [fact("ensemble", "Quayside band", "I sing with the Quayside band")],
        "outdated": "Harbour",
    },
}


@pytest.fixture
def script(model):
    """A message's reply, with the facts to retire or forget named by a word of theirs."""
    replies = dict(SCRIPT)

    def reply(body):
        wanted, known = replies.get(messages_of(body)[0]["text"], {}), sent(body).get("known", [])
        numbers = {
            name: [row[0] for row in known if name in wanted and wanted[name] in row[3]]
            for name in ("outdated", "forget")
        }
        return json.dumps({"facts": wanted.get("facts", [])} | numbers)

    model.reply, usual_check = reply, model.check
    yield replies
    model.reply, model.check, model.purpose = None, usual_check, "erase"
    model.release()


@pytest.fixture
def space(model_stack, script):
    space = model_stack.space()
    yield space
    space.close()


def delete(space, place, id):
    return space.say(None, place, id=id, deleted=True)


def test_what_was_said_is_known_while_the_model_hangs_and_its_fact_then_takes_over(space, model):
    model.hold()
    receipt = space.client.say(CHOIR, ADA)
    context = eventually(lambda: (found := space.client.context("Which choir?", ADA)).text and found)
    assert ([turn.text for turn in context.turns], context.facts) == ([CHOIR], [])
    assert space.client.receipt(receipt.id).status == "pending"
    assert space.client.context("Which choir?", BOB_IN_GROUP).text == ""
    model.release()
    eventually(lambda: space.client.receipt(receipt.id).status == "stored")
    context = space.client.context("Which choir?", ADA)
    assert (context.turns, [one.standing for one in context.facts]) == ([], [True])
    assert context.text.count("Harbour") == 1


def test_what_the_model_passes_over_stays_findable(space, script):
    both = f"{CHOIR}. The spare key hangs behind the boiler."
    script[both] = SCRIPT[CHOIR]
    assert space.say("The van is parked on Weir Street", ADA).status == "no_facts"
    assert space.say(both, ADA).status == "stored"
    assert "Weir Street" in space.client.context("Where is the van parked?", ADA).text
    assert "boiler" in space.client.context("Where is the spare key?", ADA).text


def test_a_message_deleted_while_the_model_reads_it_leaves_nothing(space, model):
    model.hold()
    calls = len(model.requests)
    space.client.publish({"channel": "slack", "sender": "ada", "text": CHOIR, "id": "1"})
    model.wait_for(calls + 1)
    space.client.publish({"channel": "slack", "sender": "ada", "id": "1", "deleted": True})
    eventually(lambda: "Harbour" not in space.everything_readable([ADA]))
    model.release()
    space.say(LADDER, ADA)
    assert space.texts(ADA) == LADDER
    assert "Harbour" not in space.everything_readable([ADA])


@pytest.mark.parametrize(("old", "new", "left"), [(LADDER, RETURNED, ""), (CHOIR, BAND, "Quayside")])
def test_deleting_the_message_that_ended_a_fact_restores_it(space, old, new, left):
    space.say(old, ADA, at=LAST_WEEK)
    space.say(new, ADA, at=YESTERDAY, id="2")
    assert old not in space.texts(ADA)
    assert left in space.texts(ADA)
    delete(space, ADA, "2")
    assert space.texts(ADA) == old


def test_erasing_the_member_who_retired_a_groups_fact_restores_it(space, script):
    said, ended = "The club's projector is on loan to Ines", "Ines returned the projector"
    script[said] = {"facts": [fact("loan", "Ines", said, subject="projector")]}
    script[ended] = {"outdated": "projector"}
    space.say(said, ADA_IN_GROUP, at=LAST_WEEK)
    space.say(ended, BOB_IN_GROUP, at=YESTERDAY)
    assert space.texts(ADA_IN_GROUP) == ""
    space.client.erase(BOB_IN_GROUP.handle)
    assert space.texts(ADA_IN_GROUP) == f"ada: {said}"


@pytest.mark.parametrize(
    ("old", "new", "cited", "current"),
    [(CHOIR, BAND, "Quayside", "I sing with the Quayside band"), (LADDER, HANDED, "handed", HANDED)],
)
def test_an_older_message_that_arrives_late_does_not_come_back(
    space, model, script, old, new, cited, current
):
    script[old] = SCRIPT[old] | {"outdated": cited}
    space.say(new, ADA, at=YESTERDAY)
    space.say(old, ADA, at=LAST_WEEK)
    assert space.texts(ADA) == current
    assert model.checks[-1] == {"before": old, "later": current}


@pytest.mark.parametrize("reply", [verdict("adds"), "ends?", ""])
def test_both_stay_unless_a_second_call_confirms_the_retirement(space, model, reply):
    model.check = lambda asked: reply
    space.say(CHOIR, ADA, at=LAST_WEEK)
    space.say("Which band?", ADA, role="assistant")
    assert "may still be true" in space.say(BAND, ADA).reason
    assert list(model.checks[-1].values()) == [CHOIR, "Which band?", BAND]
    assert space.texts(ADA) == f"{CHOIR} | I sing with the Quayside band"


def test_a_verdict_counts_only_for_two_statements_that_are_named_or_worded_alike(space, model, script):
    said = "joined the Quayside band"
    script[said] = SCRIPT[BAND]
    model.check = lambda asked: verdict("ends", "my choir", "my evenings")
    space.say(CHOIR, ADA, at=LAST_WEEK)
    space.say(said, ADA, at=YESTERDAY)
    assert CHOIR in space.texts(ADA)
    space.say(BAND, ADA)
    assert CHOIR not in space.texts(ADA)


def test_a_member_cannot_retire_anothers_own_fact(space):
    space.say(LADDER, ADA_IN_GROUP, at=LAST_WEEK)
    receipt = space.say(RETURNED, BOB_IN_GROUP)
    assert "another member's own fact" in receipt.reason
    assert LADDER in space.texts(ADA)


def test_the_model_forgets_in_any_language_and_an_admin_can_undo_it(space, script):
    request = "unohda se mitä sanoin Harbour kuorosta"
    script[request] = {"forget": "Harbour"}
    space.say(CHOIR, ADA, at=LAST_WEEK)
    space.say(LADDER, ADA, at=YESTERDAY)
    receipt = space.say(request, ADA)
    assert space.texts(ADA) == LADDER
    assert "Harbour" not in space.client.context("Which choir? Harbour?", ADA).text
    space.client.restore(receipt.id)
    assert CHOIR in space.texts(ADA)


def test_a_call_shows_the_last_turns_and_the_spaces_instructions(space, model):
    space.client.set_instructions("only travel preferences")
    space.say("Shall I look for trains to Ghent?", ADA, role="assistant")
    space.say("only ones with a quiet carriage", ADA)
    request = model.requests[-1]
    assert sent(request)["earlier"] == [["assistant", "Shall I look for trains to Ghent?"]]
    assert "only travel preferences" in request["messages"][0]["content"]
    space.stack.space().say("only ones with a quiet carriage", ADA)
    assert "only travel preferences" not in repr(model.requests[-1])
    assert "Ghent" not in repr(model.requests[-1])


def test_only_an_admin_reads_or_sets_the_instructions(space):
    for role in ("agent", "adapter"):
        http = space.http_with(space.token(role, role))
        assert http.get("/v1/settings").status_code == 403
        assert http.patch("/v1/settings", json={"instructions": "keep nothing"}).status_code == 403
    assert space.client.settings().instructions is None


def test_a_forget_needs_a_second_call_to_agree_that_it_was_asked_for(space, model, script):
    said = "Remember that I sing with the Harbour choir"
    script[said], model.purpose = {"forget": "Harbour"}, "tell"
    space.say(CHOIR, ADA, at=LAST_WEEK)
    assert "does not ask" in space.say(said, ADA).reason
    assert space.texts(ADA) == CHOIR


def test_an_edit_takes_its_old_words_away_while_the_model_hangs(space, model):
    space.say(CHOIR, ADA, at=LAST_WEEK, id="1")
    model.hold()
    edit = {"channel": "slack", "sender": "ada", "id": "1", "text": LADDER, "edited_at": YESTERDAY}
    space.client.publish(edit)
    eventually(lambda: "ladder" in space.client.context("ladder", ADA).text)
    assert "Harbour" not in space.everything_readable([ADA])
    model.release()
    eventually(lambda: space.texts(ADA) == LADDER)


@pytest.mark.parametrize("days_between", [0.01, 5])
@pytest.mark.parametrize("removal", ["delete", "edit", "forget", "erase"])
def test_borrowed_words_go_with_the_turn_or_fact_that_lent_them(space, script, removal, days_between):
    named, moved = "The retreat is at Villa Zoltana", "the retreat starts at noon"
    script[named] = {"facts": [fact("venue", "Villa Zoltana", named, subject="retreat")]}
    worded = "The retreat at Villa Zoltana starts at noon"
    script[moved] = {"facts": [fact("start", "noon", worded, subject="retreat")]}
    [lender] = space.say(named, ADA_IN_GROUP, at=LAST_WEEK, id="1").facts
    receipt = space.say(moved, BOB_IN_GROUP, at=LAST_WEEK + timedelta(days_between))
    assert worded in space.texts(BOB_IN_GROUP)
    {
        "delete": lambda: delete(space, ADA_IN_GROUP, "1"),
        "edit": lambda: space.say("never mind", ADA_IN_GROUP, id="1", edited_at=YESTERDAY),
        "forget": lambda: space.client.forget(id=lender, place=ADA_IN_GROUP),
        "erase": lambda: space.client.erase(ADA.handle),
    }[removal]()
    assert "Zoltana" not in space.everything_readable([BOB_IN_GROUP])
    [left] = space.client.facts(BOB_IN_GROUP).facts
    assert (left.key, left.text) == ("start", f"bob: {moved}")
    assert space.client.receipt(receipt.id).facts == [left.id]


def test_words_are_not_borrowed_from_a_fact_that_goes_while_the_model_reads(space, model, script):
    said = "rehearsal moved to seven"
    script[said] = {"facts": [fact("rehearsal", "seven", "Harbour choir rehearsal moved to seven")]}
    [lender] = space.say(CHOIR, ADA, at=LAST_WEEK).facts
    model.hold()
    calls = len(model.requests)
    space.client.say(said, ADA)
    model.wait_for(calls + 1)
    space.client.forget(id=lender, place=ADA)
    model.release()
    assert eventually(lambda: space.texts(ADA)) == said
