import json
import random
import shutil
from contextlib import suppress
from zoneinfo import ZoneInfo

import msgspec
import pytest

from channels import exports, slack, telegram
from factbus.errors import Invalid
from factbus.models import Message
from tests.unit.test_channels import NOW, TS, mutated, slack_event, telegram_update


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def read(path, **flags):
    return list(exports.read(path, exports.Import(**flags)))


def post(text, number=5, user=7, name="Ada L", **more):
    author = {"from": name, "from_id": f"user{user}"}
    return {"id": number, "type": "message", "date_unixtime": str(NOW), "text": text} | author | more


def history(*posts, kind="private_supergroup", number=9):
    return {"name": "Plans", "type": kind, "id": number, "messages": list(posts)}


@pytest.fixture
def result(tmp_path):
    return lambda value, **flags: read(write(tmp_path / "result.json", value), **flags)


def test_a_telegram_supergroup_reads_as_the_bot_hears_it(result):
    live = telegram_update(text="see example.com", chat={"id": -1000000000009, "type": "supergroup"})
    exported = history(post(["see ", {"type": "link", "text": "example.com"}]))
    assert result(exported) == telegram.messages(json.dumps(live).encode())


def test_ids_that_only_one_telegram_account_uses_cannot_hide_a_live_message(result):
    [message] = result(history(post("hi"), kind="private_group"))
    assert message.group == "-9"
    assert message.id != "5"


def test_telegram_service_messages_forwards_commands_and_bare_media_are_skipped(result):
    messages = result(
        history(
            post("pinned", type="service"),
            post("I am vegan", forwarded_from="Bo"),
            post("I am vegan", forwarded_from=None),
            post([{"type": "bot_command", "text": "/start"}, " now"]),
            post("", photo="photos/1.jpg"),
            post([{"type": "blockquote", "text": "I am vegan"}, "half \ud83d"]),
        )
    )
    assert [message.text for message in messages] == ["half \ufffd"]


def test_each_chat_of_a_telegram_account_keeps_its_audience(result):
    chats = [
        history(post("mine"), post("hers", 6, user=8, name="Bo"), kind="personal_chat", number=8),
        history(post("beep", user=3, name="Bot"), post("to the bot", 7), kind="bot_chat", number=3),
        history(post("ours")),
    ]
    messages = result({"chats": {"list": chats}}, person="Ada L")
    assert [(one.sender, one.group, one.role) for one in messages] == [
        ("7", None, "user"),
        ("7", None, "assistant"),
        ("7", None, "assistant"),
        ("7", None, "user"),
        ("7", "-1000000000009", "user"),
    ]
    groups = {message.group for message in result({"chats": {"list": chats}})}
    assert len(groups - {None}) == 3
    with pytest.raises(Invalid, match="--group would merge"):
        result({"chats": {"list": chats}}, group="G")


def test_a_name_that_two_people_share_is_refused(result):
    with pytest.raises(Invalid, match=r"fits both 'Ada L' \(7\), 'Ada L' \(8\)"):
        result(history(post("a"), post("b", user=8), kind="personal_chat"), person="Ada L")


def test_an_old_telegram_export_takes_the_given_zone_or_says_which_it_took(result, tmp_path):
    old = history({"id": 1, "date": "2020-01-29T11:41:46", "from": "Ada", "from_id": 7, "text": "hi"})
    assert result(old, zone=ZoneInfo("Asia/Tokyo"))[0].at.isoformat() == "2020-01-29T11:41:46+09:00"
    job = exports.Import()
    list(exports.read(tmp_path, job))
    assert "--timezone" in job.notes[0]


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "export"
    people = [{"id": "U1", "real_name": "Ada"}, {"id": "U2", "name": "bo"}, {"id": "U9", "is_bot": True}]
    write(root / "users.json", people)
    write(root / "channels.json", [{"id": "C1", "name": "général", "members": ["U1", "U2"]}])
    write(root / "dms.json", [{"id": "D1", "members": ["U1", "U2"]}, {"id": "D2", "members": ["U2", "U3"]}])
    said = {"type": "message", "user": "U1", "ts": TS, "text": "ask <@U2>"}
    write(root / "général/2023-11-14.json", [said, said | {"subtype": "channel_join"}, said | {"user": "U9"}])
    write(root / "D1/2023-11-14.json", [said, said | {"user": "U2", "ts": f"{NOW + 1}.0"}])
    write(root / "D2/2023-11-14.json", [said | {"user": "U3"}])
    return root


def test_a_slack_export_has_the_ids_and_places_of_the_live_events(workspace):
    messages = read(workspace, person="Ada")
    assert [(one.sender, one.group, one.role) for one in messages] == [
        ("U1", None, "user"),
        ("U1", None, "assistant"),
        ("U3", "D2", "user"),
        ("U1", "C1", "user"),
    ]
    assert (messages[3].text, messages[3].sender_name) == ("ask @bo", "Ada")
    for exported, place in ((messages[0], {}), (messages[3], {"channel": "C1", "channel_type": "channel"})):
        [live] = slack.messages(json.dumps(slack_event(text="hi", **place)).encode())
        assert (exported.place, exported.id, exported.at) == (live.place, live.id, live.at)


def test_a_slack_zip_and_files_saved_again_read_like_the_folder(workspace, tmp_path):
    expected = read(workspace)
    for file in workspace.rglob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    shutil.make_archive(tmp_path / "slack", "zip", tmp_path, "export")
    assert read(tmp_path / "slack.zip") == expected


def test_a_broken_or_partial_slack_export_is_refused_by_name(workspace):
    with pytest.raises(Invalid, match="part of a Slack export"):
        read(workspace / "D1")
    (workspace / "D2/2023-11-14.json").write_text("[{")
    with pytest.raises(Invalid, match=r"D2/2023-11-14\.json"):
        read(workspace)


def test_json_lines_get_lasting_ids_and_a_bad_line_is_named(tmp_path):
    path = tmp_path / "messages.txt"
    line = json.dumps({"channel": "sms", "sender": "1", "text": "hi"})
    path.write_text(f"{line}\n{line}\n")
    first, second = read(path)
    assert first.id != second.id
    path.write_text(f"\ufeff\n{line}\r\n\r\n{line}")
    assert read(path) == [first, second]
    path.write_text(f"{line}\n{line.replace('sender', 'speaker')}")
    with pytest.raises(Invalid, match=r"line 2 .*`speaker`"):
        read(path)


def test_any_telegram_export_gives_valid_messages_or_a_refusal(result):
    rng = random.Random(1)
    old = {"date": "2020-01-29T11:41:46", "from": "Ada", "from_id": "channel4", "text": "hi"}
    export = {"chats": {"list": [history(post(["a", {"text": "b"}], edited_unixtime=str(NOW)), old)]}}
    seen = 0
    for _ in range(500):
        messages = []
        with suppress(Invalid):
            messages = result(mutated(export, rng))
        assert msgspec.json.decode(msgspec.json.encode(messages), type=list[Message]) == messages
        seen += len(messages)
    assert seen
