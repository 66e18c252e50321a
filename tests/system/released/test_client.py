"""The released client works with the current server."""

from pathlib import Path

import httpx
import pytest


def test_every_method_of_the_released_client(user):
    # A space of its own, since one that was erased refuses messages from the past.
    admin = user.run_shell("factbus token create old-admin --space old --role admin").strip()
    agent = user.run_shell("factbus token create old-agent --space old").strip()
    user.run(user.python, Path(__file__).with_name("every_call.py"), admin, agent)


@pytest.mark.parametrize(
    ("path", "fields", "known"),
    [
        ("/v1/facts", "facts.kind", {"value", "member", "triple", "note"}),
        ("/v1/facts", "facts.audience", {"person", "group", "fleet"}),
        ("/v1/facts", "facts.tier", {"hot", "warm", "cold"}),
        ("/v1/receipts/{id}", "status", {"pending", "noise", "no_facts", "stored", "failed"}),
    ],
)
def test_a_closed_set_has_gained_no_value(user, path, fields, known):
    """The released client cannot decode another value, and the calls above might never be sent it."""
    document = httpx.get(f"{user.local['url']}/openapi.json").json()
    schema = document["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    for field in fields.split("."):
        name = schema.get("items", schema)["$ref"].rpartition("/")[2]
        schema = document["components"]["schemas"][name]["properties"][field]
    assert set(schema["enum"]) == known
