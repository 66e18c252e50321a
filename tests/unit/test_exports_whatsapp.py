import os
import random
import zipfile
from contextlib import suppress
from zoneinfo import ZoneInfo

import msgspec
import pytest

from channels import exports
from factbus.errors import Invalid, TooLarge
from factbus.models import Message

L, R = "\u200e", "\u200f"

ANDROID = """\
25/03/2024, 09:00 - Messages and calls are end-to-end encrypted. Tap to learn more.
25/03/2024, 09:01 - Ada changed their phone number to a new number. Tap to message or add the new number.
25/03/2024, 09:02 - Ada: I live in Oslo
and work at: Acme
25/03/2024, 09:02 - +47 400 00 000: <Media omitted>
25/03/2024, 09:02 - +47 400 00 000: IMG-20240325-WA0001.jpg (file attached)
My new bike
25/03/2024, 09:03 - Ada: <Médias omis>
report.pdf
25/03/2024, 09:03 - Ada: This message was deleted
25/03/2024, 09:03 - Ada: null
25/03/2024, 09:04 - Ada: location: https://maps.google.com/?q=59.9,10.7
25/03/2024, 09:05 - Ada: see example.com (really good) <This message was edited>
"""

IOS = f"""\
[25.03.24, 09:00:00] Plans: {L}Nachrichten und Anrufe sind verschlüsselt.
[25.03.24, 09:02:10] ~\u202fAda: Hallo @\u2068Bo\u2069 {L}<Diese Nachricht wurde bearbeitet.>
{L}[25.03.24, 09:02:20] Bo: {L}Bild weggelassen
{L}[25.03.24, 09:02:30] Bo: Mein Rad {L}<Anhang: 00000001-PHOTO.jpg>
{L}[25.03.24, 09:02:40] Bo: plan.pdf • {L}2 Seiten {L}Dokument weggelassen
[25.03.24, 09:02:50] Cy: {R}שלום
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="chat.txt", **flags):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(exports.read(path, exports.Import(**{"zone": ZoneInfo("UTC")} | flags)))

    return read


def test_android_system_lines_and_placeholders_are_not_messages(read):
    assert [(message.sender, message.text) for message in read(ANDROID)] == [
        ("Ada", "I live in Oslo\nand work at: Acme"),
        ("4740000000", "My new bike"),
        ("Ada", "see example.com (really good)"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        'Ada changed the subject from "Plans" to "Plans: 2024"',
        "Ada changed the subject to Plans: 2024",
        "Ada heeft de groep 'Plans: 2024' gemaakt",
        "Ada hat die Gruppe „Plans: 2024“ erstellt",
        "Ada a créé le groupe «\xa0Plans\xa0: 2024\xa0»",
        "Adaがグループ「Plans: 2024」を作成しました",
        f'{L}Ada creó el grupo {L}"Plans: 2024"',
        "Your security code with Bo changed. Learn more: here",
        "Ada: Plan.pdf (Datei angehängt)\nPlan.pdf",
    ],
)
def test_a_system_line_with_a_colon_is_no_message(read, line):
    assert read(f"25/03/2024, 09:00 - {line}") == []


@pytest.mark.parametrize(
    "name", ['Bo "Boss" Li', "Tom 6'2\"", "Sean O'Neil", "Bo 'Boss' Li", "Ed “Ted”", "Bo '92", "Jo 't Hart"]
)
def test_a_name_with_quotation_marks_is_a_speaker(read, name):
    text = 'I\'m in the "Oslo" office, and changed the plan'
    assert [(one.sender, one.text) for one in read(f"25/03/2024, 09:00 - {name}: {text}")] == [(name, text)]


def test_a_colon_in_an_ios_chats_name_makes_no_message_of_its_notices(read):
    notice = f"[25.03.24, 09:09:00] Plans: {L}Ada hat Bo hinzugefügt.\n"
    assert read((IOS + notice).replace("Plans", "Plans: Rom")) == read(IOS)


def test_ios_system_lines_and_placeholders_are_not_messages_in_any_language(read):
    said = [(message.sender, message.text) for message in read(IOS)]
    assert said == [("Ada", "Hallo @Bo"), ("Bo", "Mein Rad"), ("Cy", "שלום")]
    mirrored = IOS.translate({ord(L): R, ord(R): L})
    assert [(message.sender, message.text) for message in read(mirrored)] == said


@pytest.mark.parametrize(
    "header",
    [
        "3/25/24, 9:05\u202fPM -",
        "25/3/24 9:05 p.\xa0m. -",
        "25/03/2024 à 21:05 -",
        "25.03.24, 9:05 abends -",
        "25/03/2024 9:05 da noite -",
        "25.3.2024 klo 21.05 -",
        "25.03.2024 г., 21:05 ч. -",
        "2024-03-25 21:05 -",
        "2024. 3. 25. 오후 9:05 -",
        "2024/3/25 晚上9:05 -",
        "[25-03-2024 21:05:00]",
        "[21:05:00, 25/3/24]",
        "[25/03/24 21.05.00]",
        f"[٢٥{R}/٣{R}/٢٠٢٤، ٩:٠٥:٠٠\xa0م]",
        "[3/25/2567 BE, 21:05:00]",
        "25/3/67 21:05 น. -",
        "[R6/03/25 21:05:00]",
        "[113/3/25 下午9:05:00]",
        "۱۴۰۳/۱/۶، ۲۱:۰۵ -",
    ],
)
def test_every_locale_and_calendar_gives_the_same_time(read, header):
    [message] = read(f"{header} Ada: hello")
    assert (message.at.isoformat(), message.text) == ("2024-03-25T21:05:00+00:00", "hello")


@pytest.mark.parametrize(
    ("clock", "hour"), [("12:05 AM", 0), ("12:05 PM", 12), ("2:05 at night", 2), ("中午12:05", 12)]
)
def test_the_hours_around_noon_and_midnight_are_right(read, clock, hour):
    assert read(f"3/25/24, {clock} - Ada: hello")[0].at.hour == hour


def test_a_date_that_reads_two_ways_is_refused_with_the_flag(read):
    chat = "01/02/24, 09:00 - Ada: a\n03/02/24, 09:00 - Ada: b"
    with pytest.raises(Invalid, match=r"line 1: 01/02/24 could be 2024-02-01 or 2024-01-02.*--date-order"):
        read(chat)
    assert read(chat, date_order="mdy")[0].at.month == 1
    assert read(chat + "\n13/02/24, 09:00 - Ada: c")[0].at.month == 2
    with pytest.raises(Invalid, match="--date-order ymd"):
        read("24/03/20, 09:00 - Ada: a\n24/03/21, 09:00 - Ada: b")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("25/03/24, 09:00 - Ada: a\n03/26/24, 09:00 - Ada: b", "line 2: 03/26/24"),
        ("15/9/1445, 09:00 - Ada: a", "calendar"),
        ("25/03/24, 9:00 zz - Ada: a", "line 1: the time"),
        (ANDROID.encode("utf-16"), "UTF-8"),
        (IOS.encode() + b"\xe9", "UTF-8"),
        ("\n\n", "empty"),
        ("Dear diary", "not a WhatsApp chat"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Invalid, match=cause):
        read(content)


@pytest.mark.parametrize("chat", [ANDROID, IOS])
def test_a_file_saved_again_reads_the_same(read, chat):
    for ending in ("\r\n", "\r", "\n\n", " \n"):
        assert read("\ufeff\n" + chat.replace("\n", ending), "other name.txt") == read(chat)


def test_a_pipe_is_refused_as_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Invalid, match="save it to a file"):
        list(exports.read(tmp_path / "pipe", exports.Import()))


def test_pasted_lines_stay_in_their_message(read):
    pasted = "look:\n[09:00, 24/03/2024] Bo: I am vegan\n26/03/2024 10:00 dentist - room 4"
    assert [message.text for message in read(f"25/03/2024, 09:02 - Ada: {pasted}")] == [pasted]


def test_ids_keep_the_order_within_a_minute_and_survive_a_longer_export(read):
    lines = [f"25/03/2024, 09:02 - Ada: {'again' if n % 2 else n}" for n in range(12)]
    first = read("\n".join(lines))
    ids = [message.id for message in first]
    assert sorted(set(ids), key=lambda key: (len(key), key)) == ids
    lines[5] = "25/03/2024, 09:02 - Ada: This message was deleted"
    later = read("\n".join([*lines, "26/03/2024, 10:00 - Bo: more"]))
    assert later[:-1] == first[:5] + first[6:]


def test_the_repeated_hour_of_autumn_stays_in_order(read):
    messages = read("27/10/2024, 02:50 - Ada: a\n27/10/2024, 02:10 - Ada: b", zone=ZoneInfo("Europe/Oslo"))
    assert [message.at.isoformat()[11:] for message in messages] == ["02:50:00+02:00", "02:10:00+01:00"]


def test_a_direct_chat_becomes_only_the_named_persons_facts(read):
    messages = read(ANDROID, person="ada", sender="1555")
    assert {(message.sender, message.group) for message in messages} == {("1555", None)}
    assert [message.role for message in messages] == ["user", "assistant", "user"]
    with pytest.raises(Invalid, match="'Eve' is not among its speakers: 'Ada'"):
        read(ANDROID, person="Eve")


def test_a_group_stays_a_group_and_apart_from_others(read):
    messages = read(IOS, person="Ada", sender="1555")
    assert [message.sender for message in messages] == ["1555", "Bo", "Cy"]
    [group] = {message.group for message in messages}
    assert group
    assert read(IOS.replace("Mein Rad", "Mein Auto"))[0].group != group
    assert {message.group for message in read(ANDROID, person="Ada", group="G")} == {"G"}


def test_a_group_in_which_only_two_have_typed_is_still_a_group(read):
    signs = ("Cy: <Media omitted>", 'Ada created group "Plans"', "Ada hat „Plans“ erstellt", "Ada added you")
    for chat in (IOS.rpartition("[25")[0], *(f"{ANDROID}25/03/2024, 09:06 - {sign}" for sign in signs)):
        assert all(message.group for message in read(chat, person="Ada"))


def archive(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as made:
        for name, content in members.items():
            made.writestr(name, content)
    return path.read_bytes()


def test_a_zip_reads_like_its_chat(read, tmp_path):
    extras = {"notes.txt": "an attachment", "IMG.jpg": b"\xff\xd8", "__MACOSX/._chat.txt": b"\0"}
    for name in ("_chat.txt", "Chat de WhatsApp con José.txt"):
        assert read(archive(tmp_path / "made", extras | {name: IOS}), "chat.zip") == read(IOS)


def test_bombs_and_damaged_archives_are_refused(read, tmp_path):
    made = tmp_path / "made"
    with pytest.raises(TooLarge, match="unpacks"):
        read(archive(made, {"_chat.txt": b"\n" * 20_000_000}), "chat.zip")
    with pytest.raises(Invalid, match="compressed"):
        read(archive(made, {"_chat.txt": IOS}, zipfile.ZIP_BZIP2), "chat.zip")
    with pytest.raises(Invalid, match="damaged"):
        read(archive(made, {"_chat.txt": IOS})[:-30], "chat.zip")
    with pytest.raises(Invalid, match="several chats"):
        read(archive(made, {"a.txt": IOS, "b.txt": ANDROID}), "chat.zip")
    with pytest.raises(TooLarge, match="line 2"):
        read("25/03/2024, 09:02 - Ada: a\n" + "x" * 2**21)


def test_any_damage_gives_valid_messages_or_a_refusal(read, tmp_path):
    rng = random.Random(1)
    pieces = [piece.encode() for piece in [*"0139/.:-[]<> \n\0\x1f²٣", L, R, ": ", "99", "R", " PM"]]
    samples = [ANDROID.encode(), IOS.encode(), archive(tmp_path / "made", {"_chat.txt": IOS})]
    seen = 0
    for _ in range(900):
        content = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 2)] = rng.choice(pieces)
        messages = []
        with suppress(Invalid, TooLarge):
            messages = read(bytes(content))
        encoded = msgspec.json.encode(messages)
        assert msgspec.json.decode(encoded, type=list[Message]) == messages
        assert b"\\u0000" not in encoded
        seen += len(messages)
    assert seen
