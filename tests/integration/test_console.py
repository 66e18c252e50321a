"""The console's routes. The page itself is tested in a browser, in test_console_page.py."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import Place
from gateway.console import edges, history, routes, search
from storage.database import Database
from tests.stack import eventually

WHATSAPP, SLACK, GROUP = Place("whatsapp", "1555"), Place("slack", "U024"), Place("slack", "U7", "C1")
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def read(space, path, **query):
    response = space.http.get(f"/v1/console/{path}", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def values(space, **query):
    return [fact["value"] for fact in read(space, "facts", **query)["facts"]]


def triples(space, **query):
    return {
        (edge["subject"], edge["predicate"], edge["object"])
        for edge in read(space, "graph", **query)["edges"]
    }


def write_all(space, tool, calls):
    batch = {"calls": [{"tool": tool, "arguments": arguments} for arguments in calls]}
    results = space.http.post("/v1/batch", json=batch).json()["results"]
    assert all("reply" in result for result in results), results
    return [result["reply"] for result in results]


def test_the_page_needs_no_token_and_may_load_only_its_own_files(space):
    anyone = space.http_with(None)
    assert anyone.get("/").headers["content-type"].startswith("text/html")
    for path in ["/", *(f"/console/{name}" for name in routes.FILES)]:
        response = anyone.get(path)
        policy = response.headers["content-security-policy"]
        assert response.status_code == 200
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
    for path in ["/console/routes.py", "/console/..%2Froutes.py", "/nothing"]:
        assert anyone.get(path).json()["error"]["code"] == "not_found"
    assert "/v1/console/facts" in anyone.get("/openapi.json").json()["paths"]


def test_only_the_spaces_own_admin_gets_its_data(space, stack):
    space.client.know("Ada", "works at", "Acme")
    [fact] = read(space, "facts")["facts"]
    assert read(space, "identity") == {"space": space.name, "agent": "root"}
    for token, status in [(None, 401), (space.token("bot"), 403), (space.token("relay", "adapter"), 403)]:
        http = space.http_with(token)
        for path in ["identity", "facts", f"facts/{fact['id']}", "graph"]:
            assert http.get(f"/v1/console/{path}").status_code == status
    other = stack.space()
    assert values(other) == []
    assert triples(other) == triples(other, name="Ada") == triples(other, name="Acme") == set()
    assert other.http.get(f"/v1/console/facts/{fact['id']}").status_code == 404


@pytest.mark.parametrize("path", ["facts?query=%00", "facts?tier=tepid", "facts?cursor=-1", "graph?name=%00"])
def test_a_bad_query_is_refused(space, path):
    assert space.http.get(f"/v1/console/{path}").json()["error"]["code"] == "invalid"


def test_search_covers_every_audience_and_takes_words_literally(space):
    odd = 'say "hi" to C:\\temp_1, 50%'
    direct, group = (
        {"channel": "whatsapp", "sender": "1555"},
        {"channel": "slack", "sender": "U7", "group": "C1"},
    )
    write_all(
        space,
        "remember",
        [
            {"category": "user", "key": "city", "value": "Évora", **direct},
            {"category": "user", "key": "city", "value": "Oslo", **group},
            {"category": "office", "key": "motto", "value": odd, "tier": "cold"},
            {"category": "office", "key": "climate", "value": "cold"},
        ],
    )
    assert sorted(values(space)) == sorted(["Évora", "Oslo", odd, "cold"])
    assert values(space, query="CITY éVO") == values(space, query="whatsapp:1555") == ["Évora"]
    assert values(space, query="city", audience="group") == ["Oslo"]
    assert values(space, tier="cold") == [odd]
    for word in ['"hi"', "C:\\temp", "%", "_"]:
        assert values(space, query=word) == [odd]
    assert values(space, query="supersedes") == []


async def test_pages_of_bounded_stretches_give_every_match_once_newest_first(space, monkeypatch):
    for number in range(10):
        space.client.remember("even" if number % 2 == 0 else "odd", f"n{number}", number)
    monkeypatch.setattr(search, "STRETCH", 4)
    monkeypatch.setattr(search, "PAGE", 3)
    async with Database(space.stack.database_url) as database:

        async def pages(query):
            found, cursor = [], search.NEWEST
            while cursor is not None:
                page = await search.search(
                    database.space(space.name), search.FactSearch(query, cursor=cursor)
                )
                found.append([fact.value for fact in page.facts])
                cursor = page.next
            return found

        assert await pages("") == [[9, 8, 7], [6, 5, 4], [3, 2, 1], [0]]
        assert await pages("even") == [[8, 6], [4, 2], [0]]
        assert await pages("n1") == [[], [], [1]]


def test_a_facts_versions_come_with_the_messages_behind_them(space):
    space.client.link(WHATSAPP.handle, SLACK.handle)
    said = [
        ("Favorite color is blue", WHATSAPP),
        ("My favorite color is blue", SLACK),
        ("Favorite color is green", SLACK),
    ]
    for days, (text, place) in enumerate(said):
        receipt = space.say(text, place, at=MONDAY + timedelta(days))
    found = read(space, f"facts/{receipt.facts[0]}")
    assert [
        (version["version"], version["value"], [origin["message"]["text"] for origin in version["origins"]])
        for version in found["versions"]
    ] == [(2, "green", [said[2][0]]), (1, "blue", [said[1][0], said[0][0]])]
    assert not found["truncated"]


def test_a_long_history_is_cut_and_keeps_its_numbers(space):
    total = history.MAX_CLAIMS + 5
    write_all(space, "remember", [{"category": "job", "key": "step", "value": n} for n in range(total)])
    [fact] = read(space, "facts")["facts"]
    found = read(space, f"facts/{fact['id']}")
    assert found["truncated"]
    assert [version["version"] for version in found["versions"]] == list(range(total, 5, -1))
    assert found["versions"][0]["value"] == fact["value"]


@pytest.mark.parametrize("place", [None, WHATSAPP, GROUP])
def test_a_fact_names_the_place_from_which_it_can_be_corrected_and_forgotten(space, place):
    old = space.client.remember("user", "city", "Oslo", place=place, shared=not place).fact
    where = read(space, f"facts/{old.id}")["place"] or {}
    new = space.http.patch(f"/v1/facts/{old.id}", json=where | {"value": "Bergen"}).json()["fact"]
    assert (new["slot"], values(space)) == (old.slot, ["Bergen"])
    assert space.http.get(f"/v1/console/facts/{old.id}").status_code == 404
    assert space.http.delete(f"/v1/facts/{new['id']}", params=where).status_code == 200
    assert values(space) == []


def test_a_persons_fact_says_when_their_newer_one_in_a_group_hides_it(space):
    private = space.client.remember("user", "city", "Oslo", place=Place(GROUP.channel, GROUP.sender)).fact
    assert not read(space, f"facts/{private.id}")["hidden"]
    space.client.remember("user", "city", "Bergen", place=GROUP)
    assert read(space, f"facts/{private.id}")["hidden"]


def test_an_expired_value_is_gone_from_search_and_history(space):
    gone = space.client.remember("door", "colour", "red", ttl=0.05).fact
    eventually(lambda: datetime.now(UTC) > gone.expires_at)
    assert values(space) == []
    new = space.client.remember("door", "colour", "blue").fact
    assert [version["value"] for version in read(space, f"facts/{new.id}")["versions"]] == ["blue"]


def test_looking_does_not_count_as_a_read(space, stack):
    looked = space.client.know("Ada", "works at", "Acme")
    space.client.remember("door", "colour", "red")
    query = "SELECT slot, used_at FROM factbus.tiers WHERE space = %s"
    before = set(stack.sql(query, space.name))
    for path in ["facts", f"facts/{looked.id}", "graph"]:
        read(space, path)
    # Reads reach the tiers worker in order, so once this one has, an earlier one would have too.
    recalled = space.client.recall("door", "colour")
    touched = eventually(lambda: set(stack.sql(query, space.name)) - before)
    assert [slot for slot, _ in touched] == [recalled.slot]


def test_the_graph_joins_names_across_audiences_and_keeps_people_apart(space):
    space.client.know("Acme", "based in", "Oslo")
    space.client.know("user", "works at", "ACME", place=WHATSAPP)
    space.client.know("user", "works at", "Birch", place=SLACK)
    space.client.know("user", "lives in", "Oslo", place=GROUP)
    based, works = ("Acme", "based in", "Oslo"), (WHATSAPP.handle, "works at", "Acme")
    birch, lives = (SLACK.handle, "works at", "Birch"), (GROUP.handle, "lives in", "Oslo")
    assert triples(space) == {based, works, birch, lives}
    assert triples(space, name="acme") == {based, works}
    assert triples(space, name=SLACK.handle) == {birch}
    assert triples(space, name=GROUP.handle) == {lives}


def test_a_large_graph_says_that_it_is_cut(space):
    chain = [
        {"subject": f"n{n}", "predicate": "to", "object": f"n{n + 1}"} for n in range(edges.MAX_EDGES + 1)
    ]
    write_all(space, "know", chain)
    whole, near = read(space, "graph"), read(space, "graph", name="n7")
    assert (len(whole["edges"]), whole["truncated"]) == (edges.MAX_EDGES, True)
    assert (len(near["edges"]), near["truncated"]) == (2, False)
