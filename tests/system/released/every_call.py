"""Calls every public method of the released client. `test_client.py` runs it with that client's Python.

The client refuses a reply that lacks a required field, but fills in a missing optional one.
So the checks here ask for values that are not the defaults.
"""

import asyncio
import sys
from datetime import UTC, datetime

import factbus
from factbus import AsyncClient, AuditQuery, Cache, Client, Message, Place

ADA, ADA_IN_TEAM = Place("slack", "ada"), Place("slack", "ada", "team")
MONDAY, TUESDAY = datetime(2026, 3, 2, tzinfo=UTC), datetime(2026, 3, 3, tzinfo=UTC)

uncalled = {name for name in dir(Client) if not name.startswith("_")}


class Watched(Client):
    def __getattribute__(self, name):
        uncalled.discard(name)
        return super().__getattribute__(name)


def refused(error, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except error as refusal:
        return bool(str(refusal))
    return False


def messages(agent):
    where = {"channel": "slack", "sender": "ada"}
    said = [
        Message(**where, id="1", text="I live in Oslo", at=MONDAY, session="first"),
        Message(**where, id="2", text="I live in Rome", at=TUESDAY),
        Message(**where, id="2", text="I live in Lima", edited_at=TUESDAY.replace(hour=1)),
        Message(**where, id="3", text="I'm allergic to eggs"),
        Message(**where, id="4", text="dentist on the 12th at 11"),
        Message(**where, id="5", text="I'm a designer", group="team", sender_name="Ada"),
        Message(**where, id="6", text="Anything else?", role="assistant"),
        Message(**where, id="7", deleted=True),
    ]
    receipts = agent.publish(said, wait=True)
    assert [receipt.status for receipt in receipts] == ["stored"] * 6 + ["no_facts"] * 2
    noise = agent.say("thanks!", Place("slack", "bob"), wait=True)
    assert (noise.status, noise.reason) == ("noise", "thanks")
    assert agent.say("lol", Place("slack", "bob")).status == "pending"

    lima, oslo = agent.history("user", "lives in", ADA)
    assert agent.receipt(receipts[1].id).facts == [lima.id]
    assert (lima.value, lima.version, lima.supersedes, lima.messages) == ("Lima", 2, oslo.id, ["2"])
    assert (lima.audience, lima.handles, lima.channel, lima.at) == ("person", ["slack:ada"], "slack", TUESDAY)
    assert agent.recall("user", "lives in", ADA, as_of=MONDAY.replace(hour=1)).value == "Oslo"
    job = agent.recall("user", "job", ADA_IN_TEAM, fresh=True)
    assert (job.audience, job.group, job.about, job.speaker) == ("group", "team", "slack:ada", "Ada")

    page = agent.facts(ADA)
    assert page.place == ADA
    assert {fact.kind for fact in page.facts} == {"value", "member", "note"}
    context = agent.context("Where do I live?", ADA, session="second", budget=300)
    assert "Lima" in context.text
    assert lima.id in [fact.id for fact in context.facts]
    [note] = agent.search("dentist", ADA, tier="hot", category="user", limit=1)
    assert agent.correct(note.id, "dentist on the 13th", ADA).fact.text == "dentist on the 13th"
    allergies = agent.call("recall", {"category": "user", "key": "allergic to"}, ADA)
    assert [fact.value for fact in allergies.members] == ["eggs"]


def keys_and_graph(admin, agent):
    options = {"ttl": 3600, "tier": "warm", "source": "ci", "if_version": 0, "request_id": "first"}
    fact = agent.remember("project", "version", {"major": 1}, ADA, shared=True, **options).fact
    assert (fact.value, fact.audience, fact.tier, fact.source) == ({"major": 1}, "fleet", "warm", "ci")
    assert fact.expires_at > fact.at
    assert "old-agent" in admin.remember("project", "version", 2, tier="cold").warning
    [entry] = admin.audit(AuditQuery(action="conflict_resolution", since=MONDAY))
    assert (entry.audience, entry.category, entry.key) == ("fleet", "project", "version")
    assert (entry.old_agent, entry.old_value, entry.new_value) == ("old-agent", {"major": 1}, 2)
    assert agent.recall("project", "version").tier == "cold"
    assert agent.forget("project", "version")
    assert agent.recall("project", "version") is None

    first = agent.know("app", "needs", "api")
    agent.know("api", "needs", "db", ADA, shared=True)
    answer = agent.ask("app", depth=2, direction="out", predicate="needs")
    assert [(triple.object, triple.depth) for triple in answer.triples] == [("api", 1), ("db", 2)]
    assert {fact.kind for fact in agent.facts().facts} == {"triple"}
    assert agent.forget(id=first.id)


def inbox_and_profile(admin, agent):
    id = admin.send("old-agent", {"task": "deploy"}, request_id="deploy")
    [unread] = agent.inbox(unread_only=True, limit=5)
    assert (unread.id, unread.message, unread.read) == (id, {"task": "deploy"}, False)
    assert [message.read for message in agent.inbox(ack=[id])] == [True]
    version = agent.profile().version
    profile = agent.update_profile({"skill": "ops"}, display_name="Old Agent", if_version=version)
    assert (profile.display_name, profile.profile, profile.version) == (
        "Old Agent",
        {"skill": "ops"},
        version + 1,
    )


def feed(admin, agent):
    with agent.subscribe(ADA, after=agent.facts(ADA).seq) as updates:
        agent.remember("feed", "kept", 1)
        agent.forget("feed", "kept")
        admin.send("broadcast", "hello")
        agent.remember("feed", "brief", 2, ttl=0.5)
        heard = [updates.next(timeout=30) for _ in range(5)]
        assert [update.kind for update in heard] == ["fact", "retracted", "inbox", "fact", "expired"]
        assert (heard[0].fact.value, heard[2].message.message) == (1, "hello")
        assert admin.link("slack:ada", "irc:ada").handles == ["irc:ada", "slack:ada"]
        assert next(updates).kind == "reload"
        assert updates.seq > heard[-1].seq


def administration(admin):
    assert admin.unlink("irc:ada").handles == ["irc:ada"]
    assert {"remember", "correct", "know", "forget", "link"} <= {entry.action for entry in admin.audit()}
    admin.export("space.jsonl")
    admin.export("person.jsonl", "slack:ada")
    assert admin.load("space.jsonl").skipped
    with admin.subscribe(scope="space") as updates:
        assert admin.erase(channel="slack", group="team").messages == 1
        assert updates.next(timeout=30).kind == "retracted"
    assert admin.erase("slack:ada").claims
    assert admin.audit()[0].action == "erase"
    status = admin.status()
    assert (status.space, set(status.tiers)) == ("old", {"hot", "warm", "cold"})
    assert {"filter", "extract", "resolve"} <= {stage.name for stage in status.stages}
    assert admin.replay() == 0
    admin.erase(space="old")
    assert admin.facts(scope="space").facts == []


def errors(agent):
    assert refused(factbus.Invalid, agent.remember, "project", "", 1)
    assert refused(factbus.Forbidden, agent.status)
    assert refused(factbus.NotFound, agent.send, "nobody", "hello")
    assert refused(factbus.Conflict, agent.remember, "project", "version", 1, if_version=7)
    assert refused(factbus.TooLarge, agent.say, "x" * 70_000, ADA)
    with Client(token="fb_unknown") as stranger:
        assert refused(factbus.Unauthorized, stranger.facts)


async def batches_and_pages(token):
    async with AsyncClient(token=token) as client:
        await asyncio.gather(*(client.remember("many", str(number), number) for number in range(1001)))
        assert len((await client.facts()).facts) == 1001


async def live_cache(token):
    async with (
        AsyncClient(token=token) as writer,
        AsyncClient(token=token, cache=Cache()) as reader,
        asyncio.timeout(30),
    ):
        # `recall` would hide a broken cache by asking the server, so this looks inside.
        async def held():
            await asyncio.sleep(0.01)
            return (reader._replica.get("cached", "key") or [None])[0]

        await writer.remember("cached", "key", 1)
        while not await held():
            pass
        await writer.remember("cached", "key", 1, ttl=3600)  # the same value, so the update is `amended`
        while not ((fact := await held()) and fact.expires_at):
            pass
        assert await reader.recall("cached", "key") == fact


def main(admin_token, token):
    admin, agent = Watched(token=admin_token), Watched(token=token)
    messages(agent)
    keys_and_graph(admin, agent)
    inbox_and_profile(admin, agent)
    feed(admin, agent)
    errors(agent)
    administration(admin)
    asyncio.run(batches_and_pages(token))
    asyncio.run(live_cache(token))
    admin.close()
    agent.close()
    assert not uncalled, uncalled


if __name__ == "__main__":
    main(*sys.argv[1:])
