"""Tiers and expiry."""

import pytest

from factbus import Cache, Place
from tests.stack import eventually

ADA = Place("slack", "ada")


@pytest.fixture(scope="module")
def quick(module_stack):
    stack = module_stack(FACTBUS_WARM_AFTER=1.5, FACTBUS_COLD_AFTER=4)
    stack.start("serve", "all", "jobs")
    return stack


def tiers(space):
    return {fact.key: fact.tier for fact in space.client.facts(ADA).facts}


def test_a_fact_goes_hot_warm_cold_and_back_by_reads_alone(quick):
    space = quick.space()
    cached = space.agent("reader", cache=Cache(ADA))
    space.client.remember("me", "pinned hot", 1, ADA, tier="hot")
    space.client.remember("me", "pinned cold", 1, ADA, tier="cold")
    space.client.remember("me", "read from a cache", 1, ADA)
    seen = [space.client.remember("me", "allergy", "peanuts", ADA).fact.tier]

    def cooled():
        cached.recall("me", "read from a cache", ADA)
        space.client.recall("me", "pinned cold", ADA)
        if (tier := tiers(space)["allergy"]) != seen[-1]:
            seen.append(tier)
        return tier == "cold"

    eventually(cooled)
    assert seen == ["hot", "warm", "cold"]
    assert space.client.status().tiers["cold"] == 2
    assert tiers(space)["read from a cache"] != "cold"
    [found] = space.client.search("peanuts", ADA, tier="cold")
    eventually(lambda: tiers(space)["allergy"] == "hot")
    assert (tiers(space)["pinned hot"], tiers(space)["pinned cold"]) == ("hot", "cold")
    assert space.client.recall("me", "allergy", ADA).version == found.version == 1


def test_subscribers_hear_of_expiry_once_and_nothing_older_returns(quick):
    space = quick.space()
    space.client.remember("staging", "state", "open", ADA)
    with space.client.subscribe(ADA) as updates:
        frozen = space.client.remember("staging", "state", "frozen", ADA, ttl=1).fact
        told = [updates.next(timeout=30) for _ in range(2)]
        assert [(update.kind, update.fact.id) for update in told] == [
            ("fact", frozen.id),
            ("expired", frozen.id),
        ]
        assert space.client.recall("staging", "state", ADA) is None
        again = space.client.remember("staging", "state", "frozen", ADA, if_version=0).fact
        assert (updates.next(timeout=30).fact, again.version) == (again, 3)


def test_every_redis_key_is_ours_and_no_job_fails(quick):
    eventually(lambda: quick.redis.keys("factbus:rq:*"))
    assert [key for key in quick.redis.scan_iter() if not key.startswith(b"factbus:")] == []
    assert "level=error" not in quick.log_text()
    assert "job_failed" not in quick.log_text()


def test_what_is_past_retention_is_trimmed_and_an_older_subscriber_is_told_to_reload(quick):
    space = quick.space()
    for number in range(3):
        space.client.remember("old", f"k{number}", number, tier="hot")
    for table in ("changes", "replies"):
        quick.sql(f"UPDATE factbus.{table} SET at = at - interval '8 days' WHERE space = %s", space.name)
    space.client.remember("new", "k", 1, tier="hot")

    def counts():
        quick.redis.delete("factbus:lock:trim")
        return [
            quick.sql(f"SELECT count(*) FROM factbus.{t} WHERE space = %s", space.name)
            for t in ("changes", "replies")
        ]

    eventually(lambda: counts() == [[(1,)], [(1,)]])
    assert space.client.subscribe(after=2).next(timeout=30).kind == "reload"
    assert space.client.subscribe(after=3).next(timeout=30).fact.category == "new"
    assert len(space.client.facts().facts) == 4


def test_an_expired_fact_is_gone_from_every_read_with_no_sweep(new_stack):
    stack = new_stack()
    stack.start("serve", "resolve")
    space = stack.space()
    with space.agent("reader", cache=Cache()) as cached:
        fact = space.client.remember("staging", "state", "frozen", ttl=2).fact
        assert [space.client.search("frozen"), cached.recall("staging", "state")] == [[fact], fact]
        eventually(lambda: space.client.recall("staging", "state") is None)
        assert cached.recall("staging", "state") is None
    assert (
        space.client.search("frozen")
        == space.client.history("staging", "state")
        == space.client.facts().facts
        == []
    )
    assert space.client.context("Is staging frozen?").text == ""
    assert not space.client.forget(id=fact.id)
