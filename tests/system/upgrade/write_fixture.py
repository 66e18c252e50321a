"""Wrote `fixture/`: an install of the released version, stopped with work waiting on every stream.

It uses that version's modules, so it runs only with the Python of an untouched checkout of it:

    git worktree add ../released a2bd2a3
    make -C ../released install
    ../released/.venv/bin/python tests/system/upgrade/write_fixture.py

Run it only to add a case: each run gives new ids to the facts that tools wrote, and `test_upgrade.py` names
those. When a later version fails that test, mend the version and not the fixture.
"""

import json
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import httpx
import psycopg

import tests
from cli.local.binaries import binaries
from cli.local.servers import Postgres, Redis
from factbus import Place
from tests.stack import Stack, eventually, new_database

RELEASED = "a2bd2a3"
CHECKOUT = Path(tests.__file__).parents[1]
FIXTURE = Path(__file__).with_name("fixture")
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)

ADA, ADA_ON_SLACK, ADA_IN_TEAM = Place("telegram", "1001"), Place("slack", "U1"), Place("slack", "U1", "C1")
BOB, BOB_IN_TEAM = Place("slack", "U2"), Place("slack", "U2", "C1")
SAM_WITH_PLUS, SAM_WITH_CAPITALS = Place("whatsapp", "+15550100"), Place("WhatsApp", "15550100")
SAM, SAM_IN_FAMILY = Place("whatsapp", "15550100"), Place("whatsapp", "15550100", "family")
EVE = Place("whatsapp", "+15550199")


class Install:
    """The spaces, their tokens, and ways to put things in. Messages are a minute apart from `MONDAY`."""

    def __init__(self, stack):
        self.stack, self.space, self.other = stack, stack.space("default"), stack.space("other")
        self.tokens = {
            "admin": self.space.admin_token,
            "other admin": self.other.admin_token,
            "planner": self.space.token("planner", display_name="Planner"),
            "builder": self.space.token("builder"),
            "adapter": self.space.token("bridge", "adapter"),
            "bound to Ada": self.space.token("ada-assistant", place=ADA_ON_SLACK),
            "bound to Sam": self.space.token("sam-assistant", place=SAM_WITH_PLUS),
            "revoked": self.space.token("retired"),
        }
        self.admin = self.space.client
        self.planner, self.builder, self.bridge = (
            self.space.connect(self.tokens[name]) for name in ("planner", "builder", "adapter")
        )
        self._minutes = count()

    def message(self, place, id, text, **fields):
        at = MONDAY + timedelta(minutes=next(self._minutes))
        where = {"channel": place.channel, "sender": place.sender, "group": place.group}
        return where | {"id": id, "text": text, "at": at.isoformat()} | fields

    def say(self, place, id, text, status="stored", **fields):
        message = self.message(place, id, text, **fields)
        [receipt] = self.bridge.publish(message, wait=status != "pending")
        assert receipt.status == status, (text, receipt)
        return receipt

    def add_directly(self, data):
        self.stack.redis.xadd("factbus:inbound", {"space": "default", "agent": "irc-bridge", "data": data})

    def queue_write(self, tool, **arguments):
        """No resolver answers, so the caller gives up and the command stays."""
        before = self.stack.redis.xlen("factbus:commands")
        with suppress(httpx.ReadTimeout):
            planner = self.space.http_with(self.tokens["planner"])
            planner.post(f"/v1/tools/{tool}", json=arguments, timeout=0.2)
        self.wait_for("commands", before + 1)

    def wait_for(self, stream, length):
        eventually(lambda: self.stack.redis.xlen(f"factbus:{stream}") == length)


def cool_two_facts(install):
    client = install.other.client
    client.remember("archive", "read", "just before the stop")
    client.remember("archive", "unread", "for a long time")
    jobs = install.stack.spawn("jobs", FACTBUS_WARM_AFTER=0.1, FACTBUS_COLD_AFTER=0.2)
    eventually(lambda: client.status().tiers["cold"] == 2)
    install.stack.stop(jobs)


def talk_directly(install):
    say, admin = install.say, install.admin
    say(ADA, "oslo", "I live in Oslo", sender_name="Ada", session="first")
    say(ADA_ON_SLACK, "lisbon", "I moved to Lisbon")
    admin.link(ADA.handle, ADA_ON_SLACK.handle)
    say(ADA, "porto", "I live in Porto")
    say(ADA, "allergies", "I'm allergic to eggs and peanuts")
    say(ADA, "dentist", "dentist on the 12th at 11", at="2026-03-02T18:00:00-08:00")
    say(ADA, "parcel", "picking up the parcel tomorrow after lunch", at="2026-03-03T12:00:00Z")
    say(ADA, "diabetes", "I take metformin every morning for my diabetes")
    say(ADA, "thanks", "thanks!", "noise")
    say(ADA, "question", "Where should we eat tonight?", "noise")
    say(ADA, "advice", "Try the grilled sardines at Casa Guedes.", "no_facts", role="assistant")
    say(ADA_ON_SLACK, "asked", "Are you vegetarian?", "no_facts", role="assistant")
    say(ADA_ON_SLACK, "answer", "Yes")
    install.planner.remember("user", "seat", "aisle", ADA)

    say(ADA, "color", "My favorite color is mauve")
    say(ADA, "color", "My favorite color is green", edited_at="2026-03-02T10:00:00Z")
    say(ADA, "acme", "I work at Acme")
    say(ADA, "globex", "I work at Globex")
    say(ADA, "globex", None, "no_facts", deleted=True)

    say(BOB, "two-facts", "I live in Bergen and I work at Initech")
    admin.link(BOB.handle, "telegram:2002")
    admin.unlink("telegram:2002")


def talk_in_groups(install):
    install.say(ADA_IN_TEAM, "job", "I'm a designer", sender_name="Ada")
    install.say(BOB_IN_TEAM, "billing", "Noor leads billing", sender_name="Bob")
    install.say(
        BOB_IN_TEAM, "offsite", "offsite is pencilled in for the 20th, bring boots", sender_name="Bob"
    )


def talk_under_three_spellings(install):
    install.say(SAM_WITH_PLUS, "cork", "I live in Cork")
    install.say(SAM, "shellfish", "I'm allergic to shellfish")
    install.say(SAM_WITH_CAPITALS, "hooli", "I work at Hooli")
    install.say(SAM_IN_FAMILY, "irish", "I speak Irish", sender_name="Sam")
    install.admin.link(SAM_WITH_CAPITALS.handle, "slack:U4")


def use_the_tools(install):
    planner, builder = install.planner, install.builder
    planner.remember("project.iat", "version", "1.0", request_id="1.0")
    planner.remember("project.iat", "version", "1.1")
    assert builder.remember("project.iat", "version", "2.0").warning
    limits = {"retries": 3, "regions": ["eu", "東京"], "owner": None}
    planner.remember("project.iat", "limits", limits, source="runbook")
    planner.remember("project.iat", "charter", "keep it small", tier="cold")
    planner.remember("project.iat", "licence", "MIT", ttl=3e9)
    planner.remember("project.iat", "freeze", "thawing", ttl=0.1)
    eventually(lambda: "expired" in str(install.stack.redis.xrange("factbus:facts")))
    planner.know("iat", "depends_on", "ledger")
    planner.know("ledger", "depends_on", "postgres")

    read = planner.send("builder", "build 2.0")
    planner.send("builder", {"task": "deploy", "urgent": True})
    builder.inbox(ack=[read])
    builder.send("broadcast", "2.0 is out")
    planner.update_profile({"skills": ["planning"]})
    builder.update_profile({"skills": ["building"]}, display_name="The Builder")
    install.space.run("token", "revoke", install.tokens["revoked"], check=True)


def forget(install):
    say, planner = install.say, install.planner
    say(ADA, "car", "My car is a Skoda")
    say(ADA, "repeat", "Got it, you drive a Skoda.", "no_facts", role="assistant")
    assert planner.forget("user", "car", ADA)
    say(ADA, "new-car", "My car is a Honda", at=datetime.now(UTC).isoformat())
    [note] = say(ADA, "insomnia", "the insomnia has been rough since January").facts
    assert planner.forget(id=note, place=ADA)
    assert planner.forget("user", "works at", BOB)
    say(BOB_IN_TEAM, "server", "db-17 is in Reykjavik")
    assert planner.forget("db-17", "location", BOB_IN_TEAM)
    [note] = say(BOB_IN_TEAM, "layoffs", "heard some talk of layoffs upstairs").facts
    assert planner.forget(id=note, place=BOB_IN_TEAM)
    say(SAM_WITH_PLUS, "color", "My favorite color is turquoise")
    assert planner.forget("user", "favorite color", SAM_WITH_PLUS)
    planner.remember("project.iat", "codename", "Bluebird")
    assert planner.forget("project.iat", "codename")


def erase(install):
    install.say(EVE, "home", "I live in Zagreb")
    install.say(Place(EVE.channel, EVE.sender, "family"), "pet", "the ferret escaped again last night")
    assert install.admin.erase(EVE.handle).messages == 2
    install.say(Place("slack", "U2", "C9"), "merger", "Quentin leads mergers")
    assert install.admin.erase(channel="slack", group="C9").messages == 1


def fail(install):
    """After the erasures, since any erasure drops the dead letters that cannot be read."""
    install.say(Place("slack", "U3"), "failed", "I live in Leeds. Mind the nettles.", "failed")
    install.add_directly("not JSON")
    install.wait_for("dead", 2)


def miss_some_updates(install):
    """Returns the `seq` at which subscribers left."""
    seq = install.admin.status().seq
    install.say(ADA, "phone", "My phone number is 555 0142")
    install.planner.remember("project.iat", "stage", "beta")
    install.planner.send("ada-assistant", "call Ada")
    return seq


def leave_work_waiting(install, workers):
    """Stops the workers from the last stage to the first, with a message caught before each."""
    stack, say = install.stack, install.say
    say(Place("slack", "asked"), "asked", "Where do you live?", "no_facts", role="assistant")
    install.wait_for("access", 0)
    for name in ("jobs", "tiers", "index"):
        stack.stop(workers[name])
    install.other.client.recall("archive", "read")
    install.wait_for("access", 1)
    install.planner.remember("project.iat", "outage", "lapsing", ttl=0.1)

    # The resolver takes this message, waits for the space's row, and dies holding it.
    with psycopg.connect(stack.database_url) as connection:
        connection.execute("SELECT FROM factbus.spaces WHERE name = 'default' FOR UPDATE")
        say(Place("slack", "held"), "held", "I live in Hanoi", "pending")
        eventually(lambda: stack.redis.xpending("factbus:claims", "resolve")["pending"])
        stack.stop(workers["resolve"], signal.SIGKILL)
    say(Place("slack", "claims"), "claims", "I live in Cairo", "pending")
    say(Place("slack", "claims"), "noise", "lol", "pending")
    install.wait_for("claims", 3)
    install.queue_write("remember", category="project.iat", key="owner", value="Noor")
    install.queue_write("send", recipient="builder", message="sent during the stop")

    stack.stop(workers["extract"])
    say(Place("slack", "candidates"), "candidates", "I live in Dublin", "pending")
    install.wait_for("candidates", 1)

    stack.stop(workers["filter"])
    say(Place("slack", "inbound"), "inbound", "I live in Lima", "pending")
    # Only the chat's last turn, in Redis, says what this answers.
    say(Place("slack", "asked"), "answer", "Madrid", "pending")
    say(EVE, "late", "I live in Zagreb", "pending")
    install.add_directly(json.dumps({"channel": "irc", "sender": "direct", "text": "I live in Vienna"}))

    # A real flood would put 2,000 messages in the fixture, so the gateway is only told of one.
    stack.redis.hincrby("factbus:backlog", "default", 2000)
    say(Place("slack", "overflow"), "overflow", "I live in Tokyo", "pending")
    stack.redis.hincrby("factbus:backlog", "default", -2000)
    install.wait_for("overflow:default", 1)


def dump_postgres(url):
    options = ["--schema=factbus", "--no-owner", "--no-privileges", "--rows-per-insert=1000"]
    dump = subprocess.check_output([binaries() / "pg_dump", *options, url], text=True)
    # Comments, psql's own commands, and a setting that Postgres 15 lacks.
    dump = re.sub(r"^(--|\\(un)?restrict |SET transaction_timeout ).*\n", "", dump, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", dump).strip() + "\n"


def dump_redis(redis):
    """The commands that make each key again."""
    for key in sorted(redis.scan_iter()):
        kind, seconds = redis.type(key), redis.ttl(key)
        if 0 <= seconds < 600 or kind == b"none":
            continue  # leases and locks, which lapse during an upgrade
        if kind == b"stream":
            yield from dump_stream(redis, key)
        elif kind == b"hash":
            yield ["HSET", key, *flat(redis.hgetall(key).items())]
        elif kind == b"set":
            yield ["SADD", key, *sorted(redis.smembers(key))]
        elif kind == b"zset":
            yield ["ZADD", key, *flat(pair[::-1] for pair in redis.zrange(key, 0, -1, withscores=True))]
        else:
            yield ["SET", key, redis.get(key)]
        if seconds > 0:
            yield ["EXPIRE", key, seconds]


def dump_stream(redis, key):
    for id, fields in redis.xrange(key):
        yield ["XADD", key, id, *flat(fields.items())]
    for group in redis.xinfo_groups(key):
        yield ["XGROUP", "CREATE", key, group["name"], group["last-delivered-id"], "MKSTREAM"]
        for held in redis.xpending_range(key, group["name"], "-", "+", 1000):
            yield ["XCLAIM", key, group["name"], "killed", 0, held["message_id"], "FORCE", "RETRYCOUNT", 1]


def flat(pairs):
    return [part for pair in pairs for part in pair]


def write(stack):
    install = Install(stack)
    names = ("serve", "filter", "resolve", "tiers", "index")
    workers = dict(zip(names, stack.start(*names), strict=True))
    # This extractor raises on "nettle", and is otherwise the built-in one.
    poisoned = [sys.executable, "-P", CHECKOUT / "tests/chaos/poisoned.py", "worker", "extract"]
    workers["extract"] = stack.spawn("extract", poisoned)
    cool_two_facts(install)
    [workers["jobs"]] = stack.start("jobs")
    talk_directly(install)
    talk_in_groups(install)
    talk_under_three_spellings(install)
    use_the_tools(install)
    forget(install)
    erase(install)
    fail(install)
    seq = miss_some_updates(install)
    install.admin.export(FIXTURE / "space.jsonl")
    install.admin.export(FIXTURE / "person.jsonl", ADA.handle)
    leave_work_waiting(install, workers)
    stack.stop(workers["serve"])

    (FIXTURE / "postgres.sql").write_text(dump_postgres(stack.database_url))
    commands = (json.dumps(command, default=bytes.decode) for command in dump_redis(stack.redis))
    (FIXTURE / "redis.jsonl").write_text("\n".join(commands) + "\n")
    (FIXTURE / "clients.json").write_text(json.dumps({"seq": seq, "tokens": install.tokens}, indent=2) + "\n")


def main():
    describe = ["git", "-C", CHECKOUT, "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.check_output(describe, text=True).strip()
    if not commit.startswith(RELEASED) or commit.endswith("dirty"):
        sys.exit(f"{CHECKOUT} is at {commit}: use the Python of an untouched checkout of {RELEASED}")
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(Path(folder, "postgres")) as postgres,
        Redis(Path(folder, "redis")) as redis,
        Stack(new_database(postgres.url), redis.url, folder) as stack,
    ):
        write(stack)


if __name__ == "__main__":
    main()
