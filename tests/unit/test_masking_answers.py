"""A secret that is given as an answer. Each chat is a script, in which braces mark what must be masked."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from factbus import Message
from language.masking import MASK, mask
from language.masking.dialogue import hide_answers

START = datetime(2026, 3, 3, tzinfo=UTC)

CHATS = """
bot: What's your password? | {swordfish}
bot: What's your password? | {darling}
bot: What's your password? | sure thing, {swordfish}
bot: What's your password? | sure thing {hunter2}
bot: What's your password? | sure, it's {hunter2} thanks
bot: What's your password? | I think it's {swordfish}, don't share it
bot: What's your password? | Here you go: {purple monkey dishwasher}
bot: What's your password? | "{open the door}"
bot: What's your password? | {482193}
bot: What's your password? | hold on | bot: Are you still there? | {swordfish}
bot: Password: | {swordfish}
bot: I need the wifi password to continue. | {swordfish}
bot: Please send me the admin password. Thanks! | ok {swordfish}
bot: Your password has expired. What should the new one be? | {swordfish}
bot: Which password did you use? | {swordfish}
bot: Do you remember your password? | yes, {hunter2}
bot: What are your username and password? | username ana1984, and {hunter2}
bot: ¿Cuál es tu contraseña? | {girasol}
bot: 请输入密码 | 好的{abc12345}
bot: Please enter your PIN | {4821}
bot: What's the verification code? | it's {482 913}
bot: Can you paste your API key? | here {a8Fk29dLq0Zx7Bv3}
What's my wifi password? | bot: It's {swordfish}.
bot: What's your password? | {swordfish} | bot: That was wrong, try again. | {marlin}
bot: What's your password? | {swordfish} | bot: That didn't work. Can you send it again? | {marlin}
bot: What's your password? | {hunter2} | bot: {hunter2} was refused, try again | {marlin}
bot: What's your password? | if you insist, {swordfish} | bot: Tell me your city again | Oslo
bot: What's your password? | {hunter2} | sorry, {hunter3}
bot: What's your password? | {hunter2} | bot: Thanks, I'll log in with {hunter2} on db-1742.
bot: What's your password? | {swordfish} | bot: Got it: {swordfish}. Which delivery address? | Oslo
bot: What's your PIN? | {4821} | bot: You said {4821}, correct? | yes
bot: What's your password? | no | I forgot it | why? | cancel | one moment | I'd rather not | I'm vegan
bot: What's your password? | I live in Oslo | my flight is BA2490 | meeting cancelled
bot: What's your password? | {hunter2} | bot: You're in. | Oslo | book BA2490 for Friday
bot: What's your password? | never mind | bot: OK. Which city? | Oslo
bot: What's your password? | {hunter2} | bot: What's your booking code? | AB12CD | bot: Try again | AB12CE
bot: Your password was reset. Tell me your city. | Oslo
bot: Your password is reset. Where do you live? | Oslo
bot: Tell me your city so that I can reset your password. | Oslo
Can you reset my password? | bot: What's your username? | ana1984
bot: What's your password? | {hunter2} | bot: Do you need more help? | Oslo
bot: What's your password? | umm I believe {swordfish} | bot: That's not it. | {marlin} (all lowercase)
bot: What's your password? | no clue | seriously?
bot: Can I get your login details? | ana@example.com {hunter2}
bot: Never share your password. | Oslo
bot: I have changed your password. | Oslo
bot: Which password manager do you use? | Bitwarden
bot: Which account is the password for? | ana1984
bot: When did you change your password? | Thursday
bot: Did you change your password? | Thursday
bot: Shall I pin the message? | 2024
hunter2
"""


class Records:
    def __init__(self):
        self.marks, self.trips = defaultdict(list), 0

    async def load(self, chats):
        self.trips += 1
        return {chat: self.marks[chat] for chat in chats}

    async def add(self, marks, most):
        for chat, new in marks.items():
            self.marks[chat] = (self.marks[chat] + new)[-most:]


def turn(line, second, receipt=None, **fields):
    role = "assistant" if line.startswith("bot: ") else "user"
    text = mask(re.sub("[{}]", "", line.removeprefix("bot: ")))
    fields = {"channel": "c", "sender": "ana", "role": role, "at": START + timedelta(seconds=second)} | fields
    return receipt or str(second), Message(text=text, **fields)


async def heard(records, *turns):
    await hide_answers(turns, records)
    return [message.text for _, message in turns]


@pytest.mark.parametrize("script", CHATS.strip().split("\n"))
async def test_only_the_secrets_of_a_chat_are_masked(script):
    lines = script.split(" | ")
    expected = [re.sub("{.*?}", MASK, line.removeprefix("bot: ")) for line in lines]
    assert await heard(Records(), *(turn(line, n * 5) for n, line in enumerate(lines))) == expected
    records = Records()
    assert [(await heard(records, turn(line, n * 5)))[0] for n, line in enumerate(lines)] == expected


async def test_a_redelivery_or_an_edit_stands_where_its_first_copy_stood():
    records = Records()
    await heard(records, turn("bot: Which city?", 0), turn("bot: Password?", 100))
    assert await heard(records, turn("bot: Which city?", 0), turn("swordfish", 110)) == ["Which city?", MASK]
    await heard(records, turn("bot: Which city?", 120))
    for text in ("swordfish", "marlin"):
        assert await heard(records, turn(text, 500_000, receipt="110")) == [MASK]
    assert await heard(records, turn("Oslo", 130)) == ["Oslo"]


async def test_an_answer_is_placed_by_its_time_even_when_that_is_rounded():
    records = Records()
    await heard(records, turn("bot: Password?", 1030))
    assert await heard(records, turn("Oslo", 0)) == ["Oslo"]
    assert await heard(records, turn("swordfish", 1000)) == [MASK]
    assert await heard(Records(), turn("swordfish", 10), turn("bot: Password?", 0)) == [MASK, "Password?"]


async def test_hours_later_only_what_looks_like_a_password_is_masked():
    said = turn("bot: Password?", 0), turn("Oslo", 9000), turn("hunter2", 9001)
    assert await heard(Records(), *said) == ["Password?", "Oslo", MASK]


async def test_in_a_group_anyone_may_answer_and_other_chats_are_left_alone():
    said = [
        turn("What's the wifi password?", 0, group="team"),
        turn("swordfish", 1, sender="bo"),
        turn("swordfish", 2, sender="bo", group="team"),
    ]
    assert (await heard(Records(), *said))[1:] == ["swordfish", MASK]


@pytest.mark.parametrize(
    "line",
    ["I live in Oslo", "ok thanks", "When is my Acme meeting?", "bot: Your table is booked for Friday."],
)
async def test_an_ordinary_message_costs_no_trip(line):
    records = Records()
    await heard(records, turn(line, 0))
    assert records.trips == 0
