"""remember, recall, search, history and forget."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from factbus import AsyncClient, AuditQuery, Conflict, Forbidden, NotFound, Place
from tests.stack import heard

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")
ADA_IN_TEAM, BOB_IN_TEAM = Place("slack", "ada", "team"), Place("slack", "bob", "team")
LAST_YEAR = datetime.now(UTC) - timedelta(days=365)


def test_overwriting_another_agent_warns_and_is_audited(space):
    pepper, tony = space.agent("pepper", display_name="Pepper Potts"), space.agent("tony")
    first = pepper.remember("project.iat", "version", "1.0")
    assert (first.warning, first.fact.written_by, first.fact.source) == (None, "pepper", "Pepper Potts")
    second = tony.remember("Project.IAT", "VERSION", "2.0")
    assert "pepper" in second.warning
    assert f"{first.fact.at:%Y-%m-%dT%H:%M:%S}" in second.warning
    assert (second.fact.version, second.fact.supersedes) == (2, first.fact.id)
    assert tony.remember("project.iat", "version", "3.0").warning is None

    [entry] = space.client.audit(AuditQuery(action="conflict_resolution"))
    assert (entry.agent, entry.old_agent, entry.old_value, entry.new_value) == (
        "tony",
        "pepper",
        "1.0",
        "2.0",
    )
    assert len(space.client.audit(AuditQuery(category="project.iat", key="Version"))) == 3
    assert len(space.client.audit(AuditQuery(agent="pepper"))) == 1
    assert [one.new_value for one in space.client.audit(AuditQuery(since=entry.at))] == ["3.0", "2.0"]
    assert [one.new_value for one in space.client.audit(AuditQuery(until=entry.at))] == ["1.0"]


def test_the_same_value_again_is_no_conflict_and_renews_the_ttl(space):
    first = space.agent("pepper").remember("lock", "holder", {"a": 1, "b": 2}, ttl=100).fact
    with space.client.subscribe() as updates:
        again = space.agent("tony").remember("lock", "holder", {"b": 2, "a": 1}, ttl=1000)
        assert heard(space, updates) == []
    assert (again.warning, again.fact.id, again.fact.version) == (None, first.id, 1)
    assert again.fact.expires_at > first.expires_at + timedelta(seconds=800)


def test_values_come_back_exactly_and_a_change_of_type_or_case_is_a_change(space):
    values = [1, True, 1.0, "1", "a", "A", None, [], {"z": [1, None], "a": "é\u2028'\\"}, 10**30, ""]
    for version, value in enumerate(values, 1):
        space.client.remember("kinds", "value", value)
        fact = space.client.recall("kinds", "value")
        assert (repr(fact.value), fact.version) == (repr(value), version)


async def test_twenty_agents_incrementing_with_if_version_lose_no_increment(space):
    async def increment(token):
        async with AsyncClient(space.stack.url, token) as agent:
            done = 0
            while done < 3:
                fact = await agent.recall("counter", "n")
                value, version = (fact.value, fact.version) if fact else (0, 0)
                try:
                    await agent.remember("counter", "n", value + 1, if_version=version)
                    done += 1
                except Conflict:
                    pass

    await asyncio.gather(*[increment(space.token(f"agent{number}")) for number in range(20)])
    assert [fact.value for fact in space.client.history("counter", "n")] == list(range(60, 0, -1))


async def test_concurrent_writes_share_requests_and_each_gets_its_own_result(space):
    async with AsyncClient(space.stack.url, space.admin_token) as agent, agent.subscribe() as updates:
        writes = [agent.remember("log", "line", number) for number in range(50)]
        refused = [agent.remember("log", "line", "late", if_version=0), agent.remember("log", " ", 1)]
        *done, conflict, invalid = await asyncio.gather(*writes, *refused, return_exceptions=True)
        pushed = [(await anext(updates)).fact for _ in done]
    assert [reply.fact.value for reply in done] == list(range(50))
    assert pushed == [reply.fact for reply in done]
    assert (conflict.code, invalid.code) == ("conflict", "invalid")


def test_a_retry_with_the_same_request_id_takes_effect_once(space):
    first = space.client.remember("deploy", "state", "started", request_id="r1")
    space.client.remember("deploy", "state", "done")
    assert space.client.remember("deploy", "state", "started", request_id="r1") == first
    assert space.client.recall("deploy", "state").value == "done"
    with pytest.raises(Conflict, match="request_id"):
        space.client.remember("deploy", "state", "other", request_id="r1")
    assert space.agent("tony").remember("deploy", "state", "his own", request_id="r1").fact.version == 3


def test_as_of_answers_what_held_then(space):
    one = space.client.remember("office", "floor", 1).fact
    two = space.client.remember("office", "floor", 2, ttl=1000).fact
    times = [one.at - timedelta(seconds=1), one.at, two.at, two.expires_at]
    found = [space.client.recall("office", "floor", as_of=time) for time in times]
    assert [fact and fact.value for fact in found] == [None, 1, 2, None]


def test_search_covers_category_key_and_value(space):
    wanted = space.client.remember("project.iat", "release_train", "aardvark").fact
    space.client.remember("kitchen", "colour", "teal")
    for query in ("iat", "train", "aardvark"):
        assert space.client.search(query)[0].id == wanted.id
    assert wanted.id not in [fact.id for fact in space.client.search("iat", category="kitchen")]
    assert space.client.search("iat", tier="cold") == []


def test_search_finds_by_meaning_as_soon_as_the_message_has_settled(space):
    space.say("I adore spaghetti carbonara", ADA)
    space.say("My bicycle needs new brakes", ADA)
    assert "spaghetti" in space.client.search("Italian cuisine", ADA)[0].text


def test_context_leaves_out_what_the_session_already_holds_and_keeps_to_its_budget(space):
    space.say("I live in Oslo", ADA, session="one")
    assert space.client.context("Where do I live?", ADA, session="one").text == ""
    assert "Oslo" in space.client.context("Where do I live?", ADA, session="two").text
    assert space.client.context("Where do I live?", ADA, budget=5).text == ""


def test_a_write_touches_only_its_own_audience(space):
    space.client.remember("payout", "account", "fleet's")
    space.client.remember("payout", "account", "ada's", ADA)
    space.client.remember("payout", "account", "team's", BOB_IN_TEAM)
    places = [None, ADA, BOB, ADA_IN_TEAM, Place("slack", "eve"), Place("teams", "bob", "team")]
    found = [space.client.recall("payout", "account", place).value for place in places]
    assert found == ["fleet's", "ada's", "team's", "team's", "fleet's", "fleet's"]
    assert [fact.value for fact in space.client.history("payout", "account", ADA_IN_TEAM)] == ["team's"]

    assert space.client.forget("payout", "account", ADA)
    assert not space.client.forget("payout", "account", ADA)
    fleet = space.client.recall("payout", "account", ADA)
    with pytest.raises(Forbidden, match="shared"):
        space.client.forget(id=fleet.id, place=ADA)
    shared = space.client.remember("payout", "account", "new", ADA, shared=True).fact
    assert (shared.audience, shared.handles, shared.channel, shared.supersedes) == (
        "fleet",
        None,
        None,
        fleet.id,
    )


def test_a_message_and_a_tool_write_of_one_fact_are_one_fact_with_two_sources(space):
    [fact_id] = space.say("My favorite color is green", ADA, id="m1").facts
    fact = space.agent("pepper").remember("user", "favorite color", "green", ADA).fact
    assert (fact.id, fact.version, fact.messages, fact.written_by) == (fact_id, 1, ["m1"], "pepper")


def test_forget_takes_the_history_and_holds_against_a_late_older_claim(space):
    space.say("My favorite color is blue", ADA, at=LAST_YEAR)
    space.say("My favorite color is green", ADA)
    with space.client.subscribe(ADA) as updates:
        assert space.client.forget("user", "favorite color", ADA)
        late = space.say("My favorite color is red", ADA, at=LAST_YEAR + timedelta(days=1))
        assert [update.kind for update in heard(space, updates)] == ["retracted"]
    assert (late.status, late.facts) == ("no_facts", [])
    assert space.client.history("user", "favorite color", ADA) == []
    assert space.client.recall("user", "favorite color", ADA, as_of=LAST_YEAR) is None
    assert space.client.search("favorite color", ADA) == []
    space.say("My favorite color is pink", ADA)
    assert [fact.value for fact in space.client.history("user", "favorite color", ADA)] == ["pink"]


def test_a_key_with_many_values_is_recalled_and_forgotten_whole(space):
    space.say("I'm allergic to peanuts", ADA)
    space.say("I'm allergic to shellfish", ADA)
    key = space.client.facts(ADA).facts[0].key
    recalled = space.client.call("recall", {"category": "user", "key": key}, ADA)
    assert [fact.value for fact in recalled.members] == ["shellfish", "peanuts"]
    assert space.client.forget("user", key, ADA)
    space.say("I'm allergic to cats", ADA, at=LAST_YEAR)
    assert space.texts(ADA) == ""


@pytest.mark.parametrize(
    "said", ["My favorite color is blue", "I'm allergic to blue", "Blue paint got everywhere today"]
)
def test_one_wrong_fact_member_or_note_is_corrected_and_forgotten_by_id(space, said):
    [wrong] = space.say(said, ADA).facts
    with pytest.raises(NotFound):
        space.client.correct(wrong, "green", BOB)
    assert not space.client.forget(id=wrong, place=BOB)

    fixed = space.client.correct(wrong, "green", ADA).fact
    assert space.client.facts(ADA).facts == [fixed]
    assert (fixed.value, "blue" in fixed.text.lower()) == ("green", False)
    where = {"channel": "slack", "sender": "ada"}
    assert space.http.delete(f"/v1/facts/{wrong}", params=where).status_code == 404
    assert space.http.delete(f"/v1/facts/{fixed.id}", params=where).json() == {"forgotten": True}
    assert space.texts(ADA) == ""


def test_optional_arguments_may_come_nested_in_options(space):
    body = {"category": "a", "key": "b", "value": 1, "options": {"ttl": 50, "tier": "cold"}}
    fact = space.http.post("/v1/tools/remember", json=body).json()["fact"]
    assert (fact["tier"], fact["expires_at"] is None) == ("cold", False)
    assert space.http.post("/v1/tools/inbox", json={"options": {"unreadOnly": True}}).json() == {
        "messages": []
    }
    assert space.http.post("/v1/tools/recall", json={"category": "no", "key": "no"}).json() == {"fact": None}


def test_facts_are_listed_in_pages(space):
    for number in range(3):
        space.client.remember("fleet", f"k{number}", number)
        space.client.remember("mine", f"k{number}", number, ADA)
    for where in ({"channel": "slack", "sender": "ada"}, {"scope": "space"}):
        for limit in (1, 3, 4, 6):
            pages = [space.http.get("/v1/facts", params=where | {"limit": limit}).json()]
            while cursor := pages[-1]["next"]:
                pages.append(
                    space.http.get("/v1/facts", params=where | {"limit": limit, "cursor": cursor}).json()
                )
            ids = [fact["id"] for page in pages for fact in page["facts"]]
            assert (len(ids), len(set(ids)), len(pages)) == (6, 6, -(-6 // limit))


def test_an_agent_reads_and_updates_its_own_versioned_profile(space):
    pepper = space.agent("pepper")
    assert (pepper.profile().version, pepper.profile().profile) == (0, {})
    assert pepper.update_profile({"tone": "dry"}, if_version=0).version == 1
    with pytest.raises(Conflict):
        pepper.update_profile({"tone": "warm"}, if_version=0)
    renamed = pepper.update_profile(display_name="Pepper")
    assert (renamed.version, renamed.profile) == (2, {"tone": "dry"})
    assert pepper.remember("a", "b", 1).fact.source == "Pepper"
    assert space.agent("tony").profile().profile == {}
