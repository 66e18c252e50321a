import copy
import hashlib
import hmac
import json
import random
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
import pytest

from channels import slack, telegram, whatsapp
from factbus.errors import Invalid, Unauthorized
from factbus.models import MAX_TEXT, Message

NOW = 1_700_000_000
AT = datetime.fromtimestamp(NOW, UTC)
TS = f"{NOW}.000000"


def slack_event(**event):
    event = {"type": "message", "channel": "D1", "channel_type": "im", "user": "U1", "ts": TS} | event
    return {"type": "event_callback", "event": event, "authorizations": [{"user_id": "UBOT", "is_bot": True}]}


def slack_change(old, new, ts=f"{NOW + 5}.250000"):
    post = {"user": "U1", "ts": TS}
    return slack_event(
        subtype="message_changed", user=None, ts=ts, previous_message=post | old, message=post | new
    )


def slack_deletion(ts=TS, user="U1"):
    old = {"user": user, "ts": ts, "text": "gone"}
    return slack_event(subtype="message_deleted", user=None, ts=f"{NOW + 9}.000000", previous_message=old)


def slack_headers(secret, body, stamp):
    digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"x-slack-request-timestamp": str(stamp), "x-slack-signature": f"v0={digest}"}


def telegram_update(kind="message", update_id=1, user=7, **post):
    author = {"id": user, "is_bot": False, "first_name": "Ada", "last_name": "L"}
    base = {"message_id": 5, "date": NOW, "from": author, "chat": {"id": user, "type": "private"}}
    return {"update_id": update_id, kind: base | post}


def whatsapp_payload(*posts, contacts=({"wa_id": "1555", "profile": {"name": "Ada"}},)):
    posts = [{"from": "1555", "id": "wamid.1", "timestamp": str(NOW)} | post for post in posts]
    change = {"field": "messages", "value": {"contacts": list(contacts), "messages": posts}}
    return {"object": "whatsapp_business_account", "entry": [{"id": "1", "changes": [change]}]}


def whatsapp_headers(secret, body):
    return {"x-hub-signature-256": "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}


def read(platform, payload):
    return platform.messages(json.dumps(payload).encode())


def test_slack_accepts_only_a_fresh_signature_of_the_same_body():
    good = slack_headers("s", b"{}", NOW)
    slack.verify("s", good, b"{}", NOW + 299)
    for secret, headers, body, now in [
        ("other", good, b"{}", NOW),
        ("s", good, b"{ }", NOW),
        ("s", good, b"{}", NOW + 301),
        ("s", good, b"{}", NOW - 301),
        ("s", {}, b"{}", NOW),
        ("s", good | {"x-slack-signature": "v0=é"}, b"{}", NOW),
        ("s", good | {"x-slack-request-timestamp": "nan"}, b"{}", NOW),
    ]:
        with pytest.raises(Unauthorized):
            slack.verify(secret, headers, body, now)


def test_a_slack_message_is_direct_only_when_slack_says_so():
    assert read(slack, slack_event(text="hi")) == [
        Message(channel="slack", sender="U1", id=TS, at=AT, text="hi")
    ]
    for kind in ("channel", "group", "mpim", "new_kind", None):
        assert read(slack, slack_event(text="hi", channel="C1", channel_type=kind))[0].group == "C1"


def test_a_slack_deletion_in_a_group_needs_no_copy_of_the_message():
    event = slack_event(
        subtype="message_deleted", channel="C1", channel_type=None, user=None, deleted_ts="1.5"
    )
    [message] = read(slack, event)
    assert (message.group, message.id, message.deleted) == ("C1", "1.5", True)


def test_a_slack_event_outside_its_envelope_is_refused_and_not_dropped():
    envelope = slack_event(text="hi")
    for payload in (envelope["event"], {"type": "events_api", "payload": envelope}):
        with pytest.raises(Invalid, match="event_callback"):
            read(slack, payload)
    assert read(slack, {"type": "app_rate_limited"}) == []


def test_a_payload_saved_with_a_byte_order_mark_reads_the_same():
    for platform, payload in [
        (slack, slack_event(text="hi")),
        (telegram, telegram_update(text="hi")),
        (whatsapp, whatsapp_payload({"text": {"body": "hi"}})),
    ]:
        saved = json.dumps(payload, indent=1).replace("\n", "\r\n\r\n").encode("utf-8-sig")
        assert [message.text for message in platform.messages(saved)] == ["hi"]


def test_two_telegram_edits_in_one_second_keep_their_order():
    [first], [second] = (
        read(telegram, telegram_update("edited_message", number, text="hi", edit_date=NOW))
        for number in (8, 9)
    )
    assert first.edited_at < second.edited_at


def test_a_slack_mention_and_its_message_are_the_same_message():
    place = {"text": "<@UBOT>, I live in Oslo", "channel": "C1"}
    mention = read(slack, slack_event(type="app_mention", channel_type=None, **place))
    assert mention == read(slack, slack_event(channel_type="channel", **place))
    assert mention[0].text == "I live in Oslo"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("R&amp;D is &lt;b&gt; &amp;lt;", "R&D is <b> &lt;"),
        ("ask <@U2> in <#C1|ops> <!here>", "ask @U2 in #ops @here"),
        ("<mailto:a@example.com|a@example.com> <tel:5550100|555-0100>", "a@example.com 555-0100"),
        (
            "<http://example.com|example.com> <https://example.com/?a=1&amp;b>",
            "example.com https://example.com/?a=1&b",
        ),
        ("<https://example.com/x|the plan>", "the plan (https://example.com/x)"),
        ("I live in *Oslo*, _really_; a_b_c is 2 * 3 * 4", "I live in Oslo, really; a_b_c is 2 * 3 * 4"),
        ("&gt; I am vegan\nI am not", "I am not"),
    ],
)
def test_slack_markup_becomes_the_senders_plain_words(markup, text):
    assert read(slack, slack_event(text=markup))[0].text == text


@pytest.mark.parametrize(
    "event",
    [
        {"bot_id": "B1"},
        {"subtype": "bot_message"},
        {"subtype": "channel_join"},
        {"user": "USLACKBOT"},
        {"user": "UBOT"},
        {"type": "reaction_added"},
        {"text": "", "attachments": [{"is_share": True, "text": "I am vegan"}]},
    ],
)
def test_slack_bots_system_events_and_forwards_are_skipped(event):
    assert read(slack, slack_event(**{"text": "I am vegan"} | event)) == []


def test_a_slack_edit_or_deletion_names_the_original_and_its_author():
    [edit] = read(slack, slack_change({"text": "a"}, {"text": "b"}))
    assert (edit.id, edit.sender, edit.at, edit.text) == (TS, "U1", AT, "b")
    assert edit.edited_at.timestamp() == NOW + 5.25
    assert read(slack, slack_change({"text": "a"}, {"text": "a", "reply_count": 1})) == []
    gone = [Message(channel="slack", sender="U1", id=TS, deleted=True)]
    assert read(slack, slack_deletion()) == gone
    tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
    assert read(slack, slack_change({"text": "a"}, tombstone)) == gone


def test_an_edit_that_removes_a_caption_takes_it_back_but_not_for_good():
    [edit] = read(telegram, telegram_update("edited_message", edit_date=NOW + 1, photo=[]))
    assert (edit.id, edit.deleted, int(edit.edited_at.timestamp())) == ("5", True, NOW + 1)


def test_telegram_tells_direct_chats_from_groups_and_reads_captions():
    assert read(telegram, telegram_update(caption="hi")) == [
        Message(channel="telegram", sender="7", sender_name="Ada L", id="5", at=AT, text="hi")
    ]
    for kind in ("group", "supergroup", "new_kind"):
        assert read(telegram, telegram_update(text="hi", chat={"id": -9, "type": kind}))[0].group == "-9"
    chat = {"id": -9, "type": "supergroup"}
    admin = telegram_update(text="hi", chat=chat, sender_chat=chat, **{"from": {"id": 1, "is_bot": True}})
    assert [(one.sender, one.group) for one in read(telegram, admin)] == [("-9", "-9")]


@pytest.mark.parametrize(
    "post",
    [
        {"from": {"id": 7, "is_bot": True}},
        {"forward_origin": {"type": "hidden_user"}},
        {"via_bot": {"id": 2}},
        {"entities": [{"type": "bot_command", "offset": 0, "length": 6}]},
        {"text": "", "pinned_message": {"text": "I am vegan"}},
    ],
)
def test_telegram_bots_commands_forwards_and_service_messages_are_skipped(post):
    assert read(telegram, telegram_update(**{"text": "/start now"} | post)) == []


def test_a_telegram_quotation_is_not_the_senders_words():
    quote = {"type": "blockquote", "offset": 3, "length": 11}
    assert read(telegram, telegram_update(text="😀 I am vegan no", entities=[quote]))[0].text == "😀 no"


def test_a_telegram_business_chat_keeps_its_own_ids_and_the_owners_words_are_context():
    [customer] = read(telegram, telegram_update("business_message", text="hi"))
    [owner] = read(telegram, telegram_update("business_message", text="hi", **{"from": {"id": 8}}))
    deletion = {"update_id": 2, "deleted_business_messages": {"chat": {"id": 7}, "message_ids": [5]}}
    [gone] = read(telegram, deletion)
    assert (gone.id, gone.place, gone.deleted) == (customer.id, customer.place, True)
    assert customer.id != read(telegram, telegram_update(text="hi"))[0].id
    assert (owner.place, owner.role) == (customer.place, "assistant")


def test_telegram_and_whatsapp_refuse_a_wrong_secret():
    telegram.verify("s", {"x-telegram-bot-api-secret-token": "s"})
    whatsapp.verify("s", whatsapp_headers("s", b"{}"), b"{}")
    handshake = {"hub.mode": "subscribe", "hub.verify_token": "t", "hub.challenge": "42"}
    assert whatsapp.challenge("t", handshake) == "42"
    for check in (
        lambda: telegram.verify("s", {}),
        lambda: telegram.verify("s", {"x-telegram-bot-api-secret-token": "S"}),
        lambda: whatsapp.verify("s", whatsapp_headers("s", b"{}"), b"{ }"),
        lambda: whatsapp.challenge("other", handshake),
    ):
        with pytest.raises(Unauthorized):
            check()


def test_whatsapp_reads_text_captions_groups_edits_and_deletions():
    text, caption, edit, gone = read(
        whatsapp,
        whatsapp_payload(
            {"text": {"body": "hi"}},
            {"image": {"caption": "my cat"}, "group_id": "G"},
            {"id": "e", "edit": {"original_message_id": "wamid.1", "message": {"text": {"body": "ho"}}}},
            {"id": "r", "revoke": {"original_message_id": "wamid.1"}},
            {"text": {"body": "I am vegan"}, "context": {"forwarded": True}},
            {"type": "system", "system": {"body": "changed number"}},
            {"type": "reaction", "reaction": {"emoji": "👍"}},
        ),
    )
    assert text == Message(
        channel="whatsapp", sender="1555", sender_name="Ada", id="wamid.1", at=AT, text="hi"
    )
    assert (caption.text, caption.group) == ("my cat", "G")
    assert (edit.id, edit.text, edit.edited_at) == ("wamid.1", "ho", AT)
    assert gone == Message(channel="whatsapp", sender="1555", id="wamid.1", deleted=True)


def test_a_whatsapp_person_stays_the_same_when_their_number_is_hidden():
    contacts = [{"wa_id": "1666", "user_id": "US.2"}, {"wa_id": "1555", "user_id": "US.1"}]
    hidden = {"from": None, "from_user_id": "US.1", "text": {"body": "b"}}
    messages = read(whatsapp, whatsapp_payload({"text": {"body": "a"}}, hidden, contacts=contacts))
    assert [message.sender for message in messages] == ["US.1", "US.1"]


def test_an_odd_item_does_not_lose_its_neighbours():
    good = {"text": {"body": "kept"}}
    payload = whatsapp_payload(good, {"text": 3}, good | {"timestamp": "-9e9"}, good | {"from": "a\0"}, good)
    payload["entry"] = [None, {"changes": [7]}, *payload["entry"]]
    assert [message.text for message in read(whatsapp, payload)] == ["kept", "kept"]


def test_unstorable_and_overlong_text_is_cleaned():
    author = {"id": 7, "first_name": "n" * 999}
    [message] = read(telegram, telegram_update(text="a\0b\ud83d" + "x" * MAX_TEXT, **{"from": author}))
    assert (message.text[:5], len(message.text), len(message.sender_name)) == (
        "a\ufffdb\ufffdx",
        MAX_TEXT,
        256,
    )


ODD = [None, True, -1, 10**30, 1e308, "", "nan", "\0", "\udc00", "x" * 300, [], [None], {}, {"id": []}]


def mutated(value, rng):
    """A copy of some JSON with one value, at any depth, swapped for an odd one."""
    value = node = copy.deepcopy(value)
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9):
            node[key] = rng.choice(ODD)
            return value
        node = node[key]


@pytest.mark.parametrize(
    ("platform", "payload"),
    [
        (slack, slack_event(text="<@UBOT> *a* <b|c>", edited={"ts": TS}, user_profile={"real_name": "A"})),
        (slack, slack_change({"text": "a"}, {"text": "b"})),
        (slack, slack_deletion()),
        (
            telegram,
            telegram_update(
                text="😀a", edit_date=NOW, entities=[{"type": "blockquote", "offset": 1, "length": 1}]
            ),
        ),
        (telegram, {"update_id": 2, "deleted_business_messages": {"chat": {"id": 7}, "message_ids": [5]}}),
        (whatsapp, whatsapp_payload({"text": {"body": "a"}}, {"revoke": {"original_message_id": "m"}})),
    ],
)
def test_any_payload_gives_valid_messages_or_a_refusal(platform, payload):
    rng = random.Random(1)
    seen = 0
    for _ in range(500):
        messages = []
        with suppress(Invalid):
            messages = read(platform, mutated(payload, rng))
        assert msgspec.json.decode(msgspec.json.encode(messages), type=list[Message]) == messages
        seen += len(messages)
    assert seen
