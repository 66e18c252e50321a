"""Zones, and "newest said wins" when clocks are wrong or coarse."""

import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import msgspec
import pytest

from factbus import Invalid, Place
from tests.stack import eventually

ADA, ADA_ON_TELEGRAM = Place("slack", "ada"), Place("telegram", "1")
EVENING_IN_LOS_ANGELES = "2025-03-04T02:00:00Z"  # on Monday the 3rd


def color(space, name, **fields):
    return space.say(f"My favorite color is {name}", ADA, **fields)


def colors(space):
    return [fact.value for fact in space.client.history("user", "favorite color", ADA)]


def audit_date(space):
    space.say("The audit is tomorrow", ADA, at=EVENING_IN_LOS_ANGELES)
    return space.client.recall("audit", "date", ADA).value[-11:-1]


def test_a_time_in_utc_is_read_in_the_zone_last_seen_on_any_linked_handle(space):
    space.client.link(ADA.handle, ADA_ON_TELEGRAM.handle)
    space.say("hi", ADA_ON_TELEGRAM, at="2025-03-01T09:00:00-08:00")
    assert audit_date(space) == "2025-03-04"


def test_a_chosen_zone_beats_the_one_last_seen_and_ends_a_state_at_the_local_hour(space):
    assert space.client.set_zone(ADA.handle, "America/Los_Angeles").zone == "America/Los_Angeles"
    space.say("hi", ADA, at="2025-03-01T09:00:00+09:00")
    assert audit_date(space) == "2025-03-04"
    space.client.set_zone(ADA.handle, "-08:00")
    space.say("staging is frozen until 17:00", ADA)
    [frozen] = [fact for fact in space.client.facts(ADA).facts if "frozen" in fact.text]
    assert frozen.expires_at.astimezone(UTC).hour == 1
    assert space.run("zone", ADA.handle).stdout == "slack:ada: +09:00\n"
    with pytest.raises(Invalid, match="Mars"):
        space.client.set_zone(ADA.handle, "Mars/Olympus")


def test_a_person_with_no_zone_has_the_operators(new_stack):
    stack = new_stack(FACTBUS_TIMEZONE="America/Los_Angeles")
    stack.start("serve", "all")
    assert audit_date(stack.space()) == "2025-03-04"


def test_an_import_gives_utc_times_its_timezone(space, tmp_path):
    line = {
        "channel": "slack",
        "sender": "ada",
        "text": "The audit is tomorrow",
        "at": EVENING_IN_LOS_ANGELES,
    }
    (tmp_path / "chat.jsonl").write_text(json.dumps(line))
    space.run("import", tmp_path / "chat.jsonl", "--timezone", "America/Los_Angeles", check=True)
    assert "2025-03-04" in space.client.recall("audit", "date", ADA).value


def test_an_edit_with_no_time_takes_that_of_its_original_when_that_comes(space):
    color(space, "red", id="1", edited_at="2026-01-03T00:00:00Z")
    color(space, "green", id="2", at="2026-01-02T00:00:00Z")
    color(space, "blue", id="1", at="2026-01-01T00:00:00Z")
    assert colors(space) == ["green", "red"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_messages_from_a_fast_clock_keep_their_order(space, order):
    ahead = datetime.now(UTC) + timedelta(minutes=7)
    for number in order:
        color(space, ["blue", "green", "red"][number], at=ahead + timedelta(seconds=number))
    color(space, "pink", at=datetime.now(UTC))
    assert colors(space) == ["pink", "red", "green", "blue"]


def test_a_message_from_a_fast_clock_keeps_its_place_when_it_is_overtaken_after_its_acceptance(space):
    accepted = datetime.now(UTC)
    color(space, "blue", at=accepted + timedelta(minutes=7))
    times = {"accepted_at": accepted, "at": accepted + timedelta(minutes=8)}
    held_up = {"channel": "slack", "sender": "ada", "text": "My favorite color is red", "at": accepted}
    data = msgspec.json.encode(held_up | {"times": times})
    space.stack.redis.xadd("factbus:inbound", {"space": space.name, "receipt": "held up", "data": data})
    assert eventually(lambda: len(found := colors(space)) == 2 and found) == ["red", "blue"]


@pytest.mark.parametrize("change", [{"deleted": True}, {"edited_at": "2099-01-01T00:00:00Z"}])
def test_a_reply_goes_with_a_fast_clocks_message_that_comes_after_its_own_removal(space, change):
    ahead = datetime.now(UTC) + timedelta(minutes=7)
    space.say("Mauve it is.", ADA, role="assistant", at=ahead + timedelta(seconds=1))
    color(space, "green", id="1", at=ahead, **change)
    assert "Mauve" in space.everything_readable([ADA])
    color(space, "mauve", id="1", at=ahead)
    assert "Mauve" not in space.everything_readable([ADA])


def test_a_time_in_whole_seconds_follows_the_writes_and_removals_that_came_before_it(space):
    for write in (
        lambda: space.client.remember("user", "favorite color", "blue", ADA),
        lambda: space.client.forget("user", "favorite color", ADA),
        lambda: space.client.erase(ADA.handle),
    ):
        write()
        color(space, "green", at=datetime.now(UTC).replace(microsecond=0))
        assert colors(space)[0] == "green"


def test_an_edit_from_the_future_does_not_win_for_good(space):
    color(space, "blue", id="1")
    color(space, "green", id="1", edited_at="2099-01-01T00:00:00Z")
    color(space, "red", id="1", edited_at=datetime.now(UTC).replace(microsecond=0))
    color(space, "green", id="1", edited_at="2099-01-01T00:00:00Z")
    assert colors(space) == ["red"]


def test_after_a_run_with_a_fast_clock_new_statements_win_and_an_erased_person_is_heard(space):
    bob = Place("slack", "bob")
    color(space, "blue")
    color(space, "green")
    space.client.erase(bob.handle)
    as_if_a_day_fast(space)
    color(space, "red")
    assert colors(space) == ["red", "green", "blue"]
    assert space.say("I live in Oslo", bob).status == "stored"
    assert space.say("I live in Lima", bob, at="2026-01-01T00:00:00Z").status == "no_facts"


def as_if_a_day_fast(space):
    today = datetime.now(UTC).date()
    days = [f"{day}T" for day in (today, today + timedelta(1))]
    for table, column in (("claims", "body"), ("messages", "body"), ("facts", "state")):
        shift = (
            f"UPDATE factbus.{table} SET {column} = replace({column}::text, %s, %s)::json WHERE space = %s"
        )
        space.stack.sql(shift, *days, space.name)
    for table in ("messages", "watermarks"):
        space.stack.sql(f"UPDATE factbus.{table} SET at = at + interval '1 day' WHERE space = %s", space.name)
    space.stack.sql(
        "UPDATE factbus.spaces SET written_at = now() + interval '1 day' WHERE name = %s", space.name
    )
