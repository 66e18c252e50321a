"""What the released version stored, and what it left waiting, is all there after an upgrade.

`write_fixture.py` shows how each of these things came about. Every migration must pass these tests.
"""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from factbus import AuditQuery, Forbidden, Message, Place, Unauthorized
from tests.stack import FACTBUS, eventually, heard
from tests.system.upgrade.restore import FIXTURE, add_reply, restore

CLIENTS = json.loads((FIXTURE / "clients.json").read_text())
TOKENS = CLIENTS["tokens"]

ADA, ADA_ON_SLACK, ADA_IN_TEAM = Place("telegram", "1001"), Place("slack", "U1"), Place("slack", "U1", "C1")
BOB, BOB_IN_TEAM = Place("slack", "U2"), Place("slack", "U2", "C1")
SAM_WITH_PLUS, SAM_WITH_CAPITALS = Place("whatsapp", "+15550100"), Place("WhatsApp", "15550100")
SAM, SAM_IN_FAMILY = Place("whatsapp", "15550100"), Place("whatsapp", "15550100", "family")
EVE = Place("whatsapp", "+15550199")

# By id: kind, category, key and value.
LIMITS = {"retries": 3, "regions": ["eu", "東京"], "owner": None}
FLEET_FACTS = {
    "6caa44a720391601c2e68c88": ("value", "project.iat", "version", "2.0"),
    "440a38ca422cec227d320b0b": ("value", "project.iat", "limits", LIMITS),
    "5b2b36dafce9ee1244c41fbd": ("value", "project.iat", "charter", "keep it small"),
    "51f42e2e8e3b3bf277854606": ("value", "project.iat", "licence", "MIT"),
    "7a4cba170ecb8cf78b2dd963": ("value", "project.iat", "stage", "beta"),
    "fe3942e20b1d23018ef2181e": ("triple", "iat", "depends_on", "ledger"),
    "e3d5aa131fe263fb0386f37d": ("triple", "ledger", "depends_on", "postgres"),
}
ADAS_FACTS = {
    "f17de3ab8d2273596700c589": ("value", "user", "lives in", "Porto"),
    "35816043562beddc268ce012": ("value", "user", "diet", "vegetarian"),
    "b52fbf16ee37c976599efcbd": ("value", "user", "favorite color", "green"),
    "0442c59f687e92eb22c9a8e6": ("value", "user", "works at", "Acme"),
    "6b8ed416f0cd7517a66cbede": ("value", "user", "phone number", "555 0142"),
    "3713d386e7ddea70209669ce": ("value", "user", "seat", "aisle"),
    "635e495e0c8cfdb3ef4968c9": ("value", "user", "car", "a Honda"),
    "038f2575fca4f9a11ea003be": ("member", "user", "allergic to", "peanuts"),
    "64b8ad2b41b39f8578330365": ("member", "user", "allergic to", "eggs"),
    "b4a4571fd95ec08fc58c6d63": ("note", "user", "note", "I take metformin every morning for my diabetes"),
    "553cb127c4e495251660e862": ("note", "user", "note", "dentist on the 12th at 11"),
    "0de62c352bedd196e3d86143": ("note", "user", "note", "picking up the parcel tomorrow after lunch"),
}
BOBS_FACTS = {"555801e6ccd10ea4d5e92541": ("value", "user", "lives in", "Bergen")}
OFFSITE = "offsite is pencilled in for the 20th, bring boots"
TEAM_FACTS = {
    "3aa0f20fb4a10bb4f80eeb83": ("value", "slack:U1", "job", "designer"),
    "d9607b5fdc22c0ccbd3982ea": ("value", "billing", "led by", "Noor"),
    "8022f26ac159d4bb0f661dfa": ("note", "slack:U2", "note", OFFSITE),
}

# Each word, where it was said, and the category and key that it had.
REMOVED = {
    "edited": ("mauve", ADA, "user", "favorite color"),
    "deleted": ("Globex", ADA, "user", "works at"),
    "expired": ("thawing", None, "project.iat", "freeze"),
    "expired during the stop": ("lapsing", None, "project.iat", "outage"),
    "forgotten by the fleet": ("Bluebird", None, "project.iat", "codename"),
    "forgotten, though the assistant repeated it": ("Skoda", ADA, "user", "car"),
    "forgotten note": ("has been rough", ADA, "user", "note"),
    "forgotten half of a message": ("Initech", BOB, "user", "works at"),
    "forgotten in a group": ("Reykjavik", BOB_IN_TEAM, "db-17", "location"),
    "forgotten note in a group": ("upstairs", BOB_IN_TEAM, "user", "note"),
    "forgotten in a group, seen by its speaker": ("upstairs", BOB, "user", "note"),
    "forgotten under a plus": ("turquoise", SAM_WITH_PLUS, "user", "favorite color"),
    "erased person": ("Zagreb", EVE, "user", "lives in"),
    "erased person in a group": ("ferret", SAM_IN_FAMILY, EVE.handle, "note"),
    "erased group": ("Quentin", Place("slack", "U2", "C9"), "mergers", "led by"),
}

# The released version left an assistant's turns as they were, whatever became of the words that they repeat.
REPLIES = {
    "to an edited message": (ADA, "Lilac shades suit you.", "2026-03-02T09:12:10Z"),
    "to a deleted message": (ADA, "Congratulations on joining that conglomerate.", "2026-03-02T09:15:10Z"),
    "later, of a deleted message": (ADA, "How is the canteen at Globex?", "2026-03-05T09:00:00Z"),
    "of what a tool wrote and forgot": (ADA, "The launch goes by Bluebird.", "2027-01-02T16:22:27.225Z"),
    "under another spelling": (SAM_WITH_PLUS, "Turquoise it is, then.", "2026-03-02T09:31:10Z"),
}
KEPT_REPLY = (ADA, "Bring an umbrella to the dentist.", "2026-03-03T02:00:10Z")


@pytest.fixture(scope="module")
def upgraded(module_stack):
    """The space `default`, once the waiting work is done."""
    stack = module_stack(migrated=False, FACTBUS_EMBEDDER="")  # the default, which made the stored vectors
    restore(stack)
    for reply in (*REPLIES.values(), KEPT_REPLY):
        add_reply(stack, *reply)
    subprocess.run([FACTBUS, "migrate"], env=stack.env, check=True)
    stack.start("serve", "all")
    space = stack.space("default")
    eventually(lambda: is_idle(space.client.status()))
    yield space
    assert "level=error" not in stack.log_text()


@pytest.fixture(scope="module")
def loaded(module_stack):
    """The same space in an empty install, from its export."""
    return load(module_stack(), "space.jsonl")


@pytest.fixture(params=["upgraded", "loaded"])
def space(request):
    return request.getfixturevalue(request.param)


def is_idle(status):
    return (
        not status.backlog
        and not status.backfills
        and not any(stage.lag or stage.pending for stage in status.stages)
    )


def load(stack, name):
    stack.start("serve", "resolve", "filter", "extract")
    space = stack.space("default")
    space.client.load(FIXTURE / name)
    return space


def facts_of(client, audience, place=None):
    facts = [fact for fact in client.facts(place).facts if fact.audience == audience]
    return {fact.id: (fact.kind, fact.category, fact.key, fact.value) for fact in facts}


def values(client, place=None):
    return [fact.value for fact in client.facts(place).facts]


def history(client, *name):
    return [(fact.id, fact.version, fact.value) for fact in client.history(*name)]


def test_each_audience_has_its_facts_under_the_same_ids(space):
    fleet = facts_of(space.client, "fleet")
    # `owner` was still waiting, so the export lacks it.
    assert {id: fact for id, fact in fleet.items() if fact[2] != "owner"} == FLEET_FACTS
    assert facts_of(space.client, "person", ADA) == ADAS_FACTS
    assert facts_of(space.client, "person", BOB) == BOBS_FACTS
    assert facts_of(space.client, "group", BOB_IN_TEAM) == TEAM_FACTS


def test_a_fact_keeps_its_slot_time_and_sources(space):
    home = space.client.recall("user", "lives in", ADA)
    assert (home.slot, home.text) == ("f94af7320eb194e9f9e9cacf", "I live in Porto")
    assert (home.version, home.supersedes) == (3, "cb2075faf22aecfd7926101b")
    assert home.at == datetime(2026, 3, 2, 9, 2, tzinfo=UTC)
    assert (home.written_by, home.source, home.messages) == ("bridge", "telegram", ["porto"])
    job = space.client.recall("user", "job", ADA_IN_TEAM)
    assert (job.group, job.about, job.speaker) == ("C1", "slack:U1", "Ada")
    assert space.client.recall("project.iat", "limits").source == "runbook"
    assert space.client.recall("project.iat", "charter").tier == "cold"
    assert space.client.recall("project.iat", "licence").expires_at.year == 2122


def test_history_keeps_every_version(space):
    assert history(space.client, "user", "lives in", ADA) == [
        ("f17de3ab8d2273596700c589", 3, "Porto"),
        ("cb2075faf22aecfd7926101b", 2, "Lisbon"),
        ("8e59b4c6963af5f4545d4cdc", 1, "Oslo"),
    ]
    assert history(space.client, "project.iat", "version") == [
        ("6caa44a720391601c2e68c88", 3, "2.0"),
        ("e834f5e1a50f973780b8a756", 2, "1.1"),
        ("6a1458b818ad24b7e41df646", 1, "1.0"),
    ]
    then = datetime(2026, 3, 2, 9, 1, 30, tzinfo=UTC)
    assert space.client.recall("user", "lives in", ADA, as_of=then).value == "Lisbon"


def test_links_and_groups_show_the_same_facts_to_the_same_people(space):
    assert facts_of(space.client, "person", ADA_ON_SLACK) == ADAS_FACTS
    assert [value for *_, value in facts_of(space.client, "group", ADA).values()] == ["designer"]
    assert facts_of(space.client, "person", ADA_IN_TEAM) == {}
    assert facts_of(space.client, "person", Place("telegram", "2002")) == {}  # unlinked from Bob


def test_the_spellings_of_a_number_have_become_one_person(space):
    for place in (SAM, SAM_WITH_PLUS, SAM_WITH_CAPITALS, Place("slack", "U4")):
        assert {"Cork", "shellfish", "Irish", "Hooli"} <= {
            value for value in values(space.client, place) if isinstance(value, str)
        }
    assert "Irish" in values(space.client, SAM_IN_FAMILY)


def test_a_message_from_another_spelling_can_be_deleted_and_its_person_erased(new_stack):
    space = load(new_stack(), "space.jsonl")
    space.say(None, SAM, id="cork", deleted=True)
    assert "Cork" not in values(space.client, SAM)
    space.client.erase(SAM.handle)
    assert [word for word in ("Hooli", "Cork", "15550100") if word in space.stack.everything_stored()] == []


def test_search_context_and_the_graph_find_old_facts(space):
    assert space.client.search("dentist", ADA)[0].value == "dentist on the 12th at 11"
    assert "peanuts" in space.client.context("Am I allergic to anything?", ADA_ON_SLACK).text
    triples = space.client.ask("iat").triples
    assert [(triple.object, triple.depth) for triple in triples] == [("ledger", 1), ("postgres", 2)]


def test_old_facts_are_found_by_meaning(upgraded):
    assert "metformin" in upgraded.client.search("blood sugar medication", ADA)[0].text


def test_old_facts_get_the_days_that_they_are_about(space):
    days = {fact.text: fact.when for fact in space.client.facts(ADA).facts}
    dentist, parcel = days["dentist on the 12th at 11"], days["picking up the parcel tomorrow after lunch"]
    assert dentist.start == datetime.fromisoformat("2026-03-12T00:00:00-08:00")
    # Sent in UTC, so it is read in the zone that the dentist's message shows.
    assert parcel.start == datetime.fromisoformat("2026-03-04T00:00:00-08:00")
    assert (parcel.end - parcel.start, days["I live in Porto"]) == (timedelta(1), None)
    eve = datetime.fromisoformat("2026-03-11T20:00:00-08:00")
    block = space.client.context("What do I have tomorrow?", ADA, at=eve, include=["relevant"]).text
    assert ("dentist" in block, "parcel" in block) == (True, False)


def test_old_facts_make_the_standing_part(upgraded):
    standing = " ".join(fact.text for fact in upgraded.client.facts(ADA).facts if fact.standing)
    block = upgraded.client.context("How many yards are in a mile?", ADA_ON_SLACK).text
    for text in (standing, block):
        # No rule makes a fact of the note about metformin: only reading it again shows that it lasts.
        assert [word in text for word in ("peanuts", "metformin", "parcel")] == [True, True, False]


def test_old_messages_are_turns_for_their_own_audience(space):
    def turns(place):
        return [(one.role, one.text) for one in space.client.context("the grilled sardines", place).turns]

    advice = ("assistant", "Try the grilled sardines at Casa Guedes.")
    assert advice in turns(ADA_ON_SLACK)
    assert [place for place in (ADA_IN_TEAM, BOB, None) if advice in turns(place)] == []


def test_old_turns_are_found_by_meaning(upgraded):
    assert "sardines" in upgraded.client.context("Which fish restaurant did you recommend?", ADA).text


@pytest.mark.parametrize("which", REPLIES)
def test_an_old_reply_that_repeats_removed_words_is_no_turn(upgraded, which):
    def is_shown(place, text, _):
        return text in upgraded.client.context(text, place, budget=9000).text

    place, text, _ = REPLIES[which]
    assert (is_shown(*KEPT_REPLY), is_shown(*REPLIES[which])) == (True, False)
    assert text not in upgraded.everything_readable([place])


@pytest.mark.parametrize("how", REMOVED)
def test_what_was_removed_stays_gone(space, how):
    word, place, category, key = REMOVED[how]
    # Plain HTTP, since the word must not be in any field, whether or not the client knows that field.
    where = {name: value for name in ("channel", "sender", "group") if (value := getattr(place, name, None))}
    named, query = where | {"category": category, "key": key}, where | {"query": f"{key} {word}"}
    replies = [
        space.http.get("/v1/facts", params={"scope": "space", "limit": 1000}),
        space.http.get("/v1/facts", params=where),
        space.http.post("/v1/tools/recall", json=named),
        space.http.post("/v1/tools/history", json=named),
        space.http.post("/v1/tools/search", json=query),
        space.http.post("/v1/context", json=query),
    ]
    assert [reply.url.path for reply in replies if word in reply.raise_for_status().text] == []
    if "expired" not in how:
        assert word not in space.everything_readable([place] if place else [])


@pytest.mark.parametrize(
    ("place", "text", "word"),
    [
        (BOB, "I work at Initech", "Initech"),
        (BOB_IN_TEAM, "db-17 is in Reykjavik", "Reykjavik"),
        (SAM_WITH_PLUS, "My favorite color is turquoise", "turquoise"),
        (EVE, "I live in Zagreb", "Zagreb"),
        (Place("slack", "U2", "C9"), "Quentin leads mergers", "Quentin"),
    ],
    ids=["forgotten", "forgotten in a group", "forgotten under a plus", "erased person", "erased group"],
)
def test_what_was_said_before_a_removal_is_refused_when_it_comes_late(space, place, text, word):
    assert space.say(text, place, id="comes-late", at="2026-03-01T09:00:00Z").status == "no_facts"
    assert word not in space.texts(scope="space")


def test_inboxes_keep_what_was_read_and_what_was_not(space):
    def inbox(agent):
        return [(one.sender, one.message, one.read) for one in space.agent(agent).inbox()]

    assert inbox("builder")[:2] == [
        ("planner", "build 2.0", True),
        ("planner", {"task": "deploy", "urgent": True}, False),
    ]
    assert inbox("planner") == [("builder", "2.0 is out", False)]


def test_profiles_are_kept(space):
    profile = space.agent("builder").profile()
    assert (profile.display_name, profile.profile) == ("The Builder", {"skills": ["building"]})
    assert profile.version == 1


def test_the_audit_log_keeps_writes_conflicts_and_erasures(space):
    entries = space.client.audit(AuditQuery(category="project.iat", key="version"))
    assert [(one.action, one.agent, one.old_agent, one.old_value, one.new_value) for one in entries] == [
        ("conflict_resolution", "builder", "planner", "1.1", "2.0"),
        ("remember", "planner", None, "1.0", "1.1"),
        ("remember", "planner", None, None, "1.0"),
    ]
    assert [one.audience for one in space.client.audit(AuditQuery(action="erase"))] == ["group", "person"]


def test_a_persons_export_loads(new_stack):
    client = load(new_stack(), "person.jsonl").client
    assert facts_of(client, "person", ADA) == facts_of(client, "person", ADA_ON_SLACK) == ADAS_FACTS
    assert [value for *_, value in history(client, "user", "lives in", ADA)] == ["Porto", "Lisbon", "Oslo"]
    assert values(client, BOB_IN_TEAM) == ["designer"]


@pytest.mark.parametrize(
    ("channel", "sender", "city"),
    [
        ("slack", "overflow", "Tokyo"),
        ("slack", "inbound", "Lima"),
        ("irc", "direct", "Vienna"),
        ("slack", "asked", "Madrid"),  # said only "Madrid", to the chat's last turn
        ("slack", "candidates", "Dublin"),
        ("slack", "claims", "Cairo"),
        ("slack", "held", "Hanoi"),
    ],
)
def test_a_waiting_message_is_settled(upgraded, channel, sender, city):
    assert [fact.value for fact in upgraded.client.history("user", "lives in", Place(channel, sender))] == [
        city
    ]


def test_waiting_writes_take_effect(upgraded):
    assert [fact.value for fact in upgraded.client.history("project.iat", "owner")] == ["Noor"]
    assert [one.message for one in upgraded.agent("builder").inbox()[2:]] == ["sent during the stop"]


def test_a_waiting_read_warms_its_fact_and_no_other(upgraded):
    facts = upgraded.connect(TOKENS["other admin"]).facts().facts
    assert {fact.key: fact.tier for fact in facts} == {"read": "hot", "unread": "cold"}


@pytest.mark.parametrize(
    ("id", "status"),
    [
        pytest.param("7974f2456b02df5c26fbbd99", "stored", id="statement"),
        pytest.param("203cb561619dc1f93c7369bb", "noise", id="thanks"),
        pytest.param("a607bbadbea6597d87b575c3", "noise", id="question"),
        pytest.param("fcc8f609a76184867fe636ae", "no_facts", id="assistant's turn"),
        pytest.param("53623e0fb9bf54362c61fc50", "no_facts", id="deleted"),
        pytest.param("14b5b8d19f9aa253be1f3a2c", "stored", id="waiting statement"),
        pytest.param("eca05a6ccf983fc17e20e2aa", "noise", id="waiting noise"),
        pytest.param("a202bfcd8abe48b5a1e03452", "no_facts", id="waiting, from an erased person"),
    ],
)
def test_an_old_receipt_says_what_became_of_its_message(upgraded, id, status):
    assert upgraded.connect(TOKENS["adapter"]).receipt(id).status == status


def test_a_failed_message_can_be_replayed(upgraded):
    client, receipt = upgraded.client, "ff228b223877a37591766a37"
    assert client.receipt(receipt).status == "failed"
    assert (client.status().failed, client.status().dead_letters) == (1, 2)
    assert client.replay() == 1
    eventually(lambda: client.receipt(receipt).status == "stored")
    assert client.recall("user", "lives in", Place("slack", "U3")).value == "Leeds"


def test_a_repeat_from_before_the_upgrade_takes_effect_once(upgraded):
    # Each of these would replace the current value if it counted as new.
    again = Message(channel="telegram", sender="1001", id="oslo", text="I live in Oslo")
    [receipt] = upgraded.connect(TOKENS["adapter"]).publish(again, wait=True)
    assert receipt.id == "5641366ad729a69ef80753c5"
    assert upgraded.client.recall("user", "lives in", ADA).value == "Porto"
    written = upgraded.connect(TOKENS["planner"]).remember("project.iat", "version", "1.0", request_id="1.0")
    assert written.fact.id == "6a1458b818ad24b7e41df646"
    assert upgraded.client.recall("project.iat", "version").value == "2.0"


def test_old_tokens_keep_their_roles_and_places(upgraded):
    def using(name):
        return upgraded.connect(TOKENS[name])

    assert using("admin").status().space == "default"
    assert using("planner").profile().display_name == "Planner"
    assert "Porto" in values(using("bound to Ada"))
    assert "Cork" in values(using("bound to Sam"))
    assert "Cork" in values(using("bound to Sam"), SAM_WITH_PLUS)
    with pytest.raises(Forbidden):
        using("planner").status()
    with pytest.raises(Forbidden):
        using("adapter").facts()
    with pytest.raises(Forbidden):
        using("bound to Ada").facts(BOB)
    with pytest.raises(Unauthorized):
        using("revoked").facts()


def test_a_subscriber_resumes_with_no_gap(upgraded):
    def next_update():
        update = updates.next(timeout=30)
        assert update.kind != "reload"
        return update.kind, update.fact.key if update.fact else update.message.message

    with upgraded.connect(TOKENS["bound to Ada"]).subscribe(after=CLIENTS["seq"]) as updates:
        missed = [next_update() for _ in range(4)]
        assert missed == [
            ("fact", "phone number"),
            ("fact", "stage"),
            ("inbox", "call Ada"),
            ("fact", "outage"),
        ]
        # The new processes made these two, in either order.
        assert {next_update(), next_update()} == {("fact", "owner"), ("expired", "outage")}
        assert heard(upgraded, updates) == []
