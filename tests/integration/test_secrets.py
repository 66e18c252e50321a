"""Secrets through the real gateway: what is masked, what the caller is told, and what reaches a disk."""

import json
import secrets
from datetime import UTC, datetime, timedelta

import pytest

from cli.local.child import free_port
from cli.publishing import BATCH
from factbus import Invalid, NotFound, Place
from tests.stack import eventually

ANA = Place("slack", "ana")
KEY = "sk-" + "proj-" + "Fake7" * 8
ASK = {"text": "What's your password?", "role": "assistant"}


def password():
    return "fake" + secrets.token_hex(4) + "7"


def message(sender="ana", **fields):
    return {"channel": "slack", "sender": sender} | fields


def on_disk(redis_server):
    files = [file for file in redis_server.folder.rglob("*.aof") if file.is_file()]
    return b"".join(file.read_bytes() for file in files).decode(errors="replace")


def test_a_name_is_never_rewritten(space):
    space.client.remember("customer", "4915112345678", "Ana")
    space.client.remember("customer", "4111" + "1" * 12, "Bo")
    assert space.client.recall("customer", "4917698765436") is None
    assert {fact.key for fact in space.client.facts().facts} == {"4915112345678", "4111" + "1" * 12}


def test_a_name_that_is_a_secret_is_refused(space, redis_server):
    with pytest.raises(Invalid, match="`key` holds a secret") as refusal:
        space.client.remember("keys", KEY, "mine")
    with pytest.raises(Invalid, match="`subject`"):
        space.client.know(KEY, "belongs to", "Ana")
    with pytest.raises(Invalid, match="`category`"):
        space.client.forget(KEY, "x")
    assert space.client.recall("keys", KEY) is None
    assert KEY not in str(refusal.value) + on_disk(redis_server)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remember", {"category": "deploy", "key": "note", "value": {"use": KEY}}),
        ("know", {"subject": "deploy", "predicate": "uses", "object": KEY}),
        ("send", {"recipient": "root", "message": f"use {KEY}"}),
    ],
)
def test_a_changed_value_is_reported_on_every_path_and_again_on_a_retry(space, tool, arguments):
    arguments = arguments | {"request_id": "once"}
    first, again = (space.http.post(f"/v1/tools/{tool}", json=arguments).json() for _ in range(2))
    [batched] = space.http.post("/v1/batch", json={"calls": [{"tool": tool, "arguments": arguments}]}).json()[
        "results"
    ]
    assert "[secret]" in first["warning"]
    assert first == again == batched["reply"]
    call = {"name": f"factbus_{tool}", "arguments": {k: v for k, v in arguments.items() if k != "request_id"}}
    rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    assert (
        "was replaced"
        in space.http.post("/mcp", json=rpc, headers={"Accept": "application/json, text/event-stream"}).text
    )
    assert KEY not in space.stack.everything_stored()


def test_the_client_and_the_command_line_pass_a_warning_on(space, caplog):
    assert "warning: a secret in `object`" in space.run("know", "deploy", "uses", KEY).stdout
    space.client.send("root", KEY)
    assert "a secret in `message`" in caplog.text
    assert "`profile`" in space.client.update_profile({"key": KEY}).warning
    assert space.client.update_profile({"max_tokens": "128000"}).warning is None


def test_both_warnings_are_given_and_an_unchanged_value_gets_none(space):
    assert space.agent("tony").remember("db", "password", "in the vault").warning is None
    warning = space.client.remember("db", "password", password()).warning
    assert "tony" in warning and "[secret]" in warning


def test_a_correction_is_masked_by_its_facts_key_even_on_a_retry_or_a_wrong_id(space, redis_server):
    fact, secret = space.client.remember("db", "password", "unknown").fact, password()
    body = {"value": secret, "request_id": "once"}
    first, again = (space.http.patch(f"/v1/facts/{fact.id}", json=body).json() for _ in range(2))
    assert (first["fact"]["value"], "[secret]" in first["warning"], again) == ("[secret]", True, first)
    with pytest.raises(NotFound):
        space.client.correct(fact.id, secret)
    assert secret not in on_disk(redis_server)


def test_an_answer_reaches_no_disk_whichever_gateway_takes_it(new_stack, redis_server):
    """No worker runs until the end, so nothing can depend on their order."""
    stack = new_stack(FACTBUS_TELEGRAM_SECRET="hook")
    stack.start("serve")
    stack.wait_ready(second := stack.spawn("serve", PORT=free_port()))
    space = stack.space("default")
    one, other = space.client, space.connect(space.admin_token, second.url)
    first, retried, edited, listed, hooked = given = [password() for _ in range(5)]

    one.publish(message(**ASK))
    other.publish(message(text=f"sure thing, {first}", id="1"))
    one.publish(message(text=f"{first} was wrong, try again", role="assistant"))
    other.publish(message(text=retried))
    one.publish(message(text="Thanks. Where do you live?", role="assistant"))
    other.publish(message(text="Oslo"))
    one.publish(message(text=f"sure thing, {first}", id="1"))
    other.publish(message(text=edited, id="1", edited_at=datetime.now(UTC)))
    one.publish([message("bo", **ASK), message("bo", text=listed)])
    other.publish(message("7", channel="telegram", **ASK))
    post = {"message_id": 1, "date": int(datetime.now(UTC).timestamp()), "text": hooked}
    post |= {"chat": {"id": 7, "type": "private"}, "from": {"id": 7, "first_name": "Cy"}}
    headers = {"X-Telegram-Bot-Api-Secret-Token": "hook"}
    assert space.http.post(
        "/hooks/telegram", json={"update_id": 1, "message": post}, headers=headers
    ).is_success

    stack.start("filter", "filter", "extract", "resolve")
    eventually(lambda: space.client.status().backlog == 0)
    written = on_disk(redis_server)
    assert "Oslo" in written and "Oslo" in space.texts(ANA)
    written += stack.everything_stored() + stack.log_text()
    assert [secret for secret in given if secret in written] == []


def test_an_imported_answer_is_masked_though_its_question_is_in_the_batch_before(
    space, redis_server, tmp_path
):
    secret, start = password(), datetime(2026, 3, 1, tzinfo=UTC)
    said = [*[{"text": "ok " * 500}] * (BATCH - 1), ASK, {"text": secret}]
    lines = [
        message(id=str(n), at=(start + timedelta(minutes=n)).isoformat(), **one) for n, one in enumerate(said)
    ]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert space.run("import", tmp_path / "chat.jsonl").returncode == 0
    assert secret not in on_disk(redis_server) + space.stack.everything_stored()


def test_an_answer_that_is_added_to_the_stream_directly_is_masked_by_the_filter(space):
    secret = password()
    for said in (ASK, {"text": secret}, {"text": "I live in Oslo"}):
        space.stack.redis.xadd("factbus:inbound", {"space": space.name, "data": json.dumps(message(**said))})
    eventually(lambda: "Oslo" in space.texts(ANA))
    assert secret not in space.stack.everything_stored()


def test_an_erasure_takes_the_record_of_a_request(space):
    space.client.publish(message(**ASK), wait=True)
    assert space.stack.redis.keys(f"factbus:asked:{space.name}:*")
    space.client.erase(ANA.handle)
    assert not space.stack.redis.keys(f"factbus:asked:{space.name}:*")
