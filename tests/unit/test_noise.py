from datetime import UTC, datetime

import pytest

from language.noise.addressees import is_put_to
from language.noise.filter import is_question, noise_reason
from memory.drafts import Said

NOISE = {
    "greeting": "hi Sam|heyyy everyone!|Good morning :)|hola|Guten Morgen|Привет|مرحبا|안녕하세요",
    "farewell": "bye for now|see you tomorrow|brb|Tschüss|à bientôt",
    "thanks": "Thank you so much|thanks for the great tip|Grazie mille|спасибо большое|धन्यवाद",
    "reaction": "lol|LOLOLOL|👍|👍🏽🎉|:thumbsup:|:-P|+1|hahahaha|jajaja|ㅋㅋㅋ|...",
    "acknowledgement": "ok|Yes, that works for me.|No, that’s all.|let me think about that|好的，谢谢|わかりました",
    "question": "When is my Acme meeting?|whats my favorite color|Hi! Do you know where I live?"
    "|Can you remind me when the audit is?|Is my meeting on Thursday?|¿Dónde vivo?|Wann ist das Treffen?"
    "|我的会议是什么时候？",
    "heartbeat": "HEARTBEAT_OK|heartbeat 17|[heartbeat] ping|NO_REPLY",
    "boilerplate": "<Media omitted>|This message was deleted|/start|<@U024> has joined the channel",
    "empty": " ",
}
FACTS = (
    "I'm vegan|vegan|meeting cancelled|ok, cancelled|thanks, Friday|hi, I'm Sam|hey server down|I'm ill|I'm off"
    "|The deal is done|I work nights|I am a man|no pets|555|My heartbeat is irregular|lol I moved to Rome"
    "|Thanks for the tip, I'm vegan|Did I mention I'm vegan?|I moved to Rome, any tips?"
    "|Can you book a table for 4 on Friday?|Since I'm diabetic, what should I cook?"
    "|We have a baby|I can't make it|I need help|Do not book it|I don't want to be here|insulin|paris|help"
    "|It doesn't work|no good|not now|We are done|I am not ok|hey fire|Sorry, Covid|omg Twins|it is Rack12"
    "|sounds broken|thanks for the insulin|gtg wife in labor|*needs insulin*|Did my taxes|She left the room"
    "|no es bueno|das ist nicht gut|我不行|不可以"
    "|会议改到周四|我吃素|引っ越しました|soy vegano|Ich bin Vegetarier|Я веган|أنا نباتي|मैं शाकाहारी हूँ|hamileyim"
)


def reason(text, before=None):
    return noise_reason(Said(text, datetime(2026, 3, 3, tzinfo=UTC), "slack:U1", before=before))


@pytest.mark.parametrize(("text", "why"), [(text, why) for why in NOISE for text in NOISE[why].split("|")])
def test_noise_is_dropped_with_its_reason(text, why):
    assert reason(text) == why


@pytest.mark.parametrize("text", FACTS.split("|"))
def test_short_facts_and_questions_that_tell_something_are_kept(text):
    assert reason(text) is None


@pytest.mark.parametrize(
    ("before", "answer"),
    [
        ("Are you vegan?", "yes"),
        ("Do you like jazz?", "not really"),
        ("Which city?", "Nice"),
        ("Do you need a wheelchair?", "yes"),
        ("Can you eat gluten?", "no"),
        ("Are you vegan?", "Yes, I am"),
        ("你吃素吗？", "是的"),
    ],
)
def test_a_short_answer_counts_only_after_its_question(before, answer):
    assert reason(answer, before) is None
    assert reason(answer) is not None


@pytest.mark.parametrize(
    ("before", "answer"),
    [
        ("Shall I book it?", "yes"),
        ("Anything else?", "no thanks"),
        ("How are you?", "good"),
        ("When is the audit?", "I don't know"),
        ("When is the audit?", "ok"),
        ("Are you vegan?", "lol"),
    ],
)
def test_a_reply_that_tells_nothing_stays_noise(before, answer):
    assert reason(answer, before) is not None


@pytest.mark.parametrize(
    "text", ["Noted. When is it? 🙂", "when is the audit", "Where? Thanks!", "你住在哪里？"]
)
def test_a_turn_that_ends_by_asking_is_a_question(text):
    assert is_question(text)


@pytest.mark.parametrize(
    "text", ["", "When is it? Never mind, I found the invite.", "When I was five we moved."]
)
def test_other_turns_are_not(text):
    assert not is_question(text)


@pytest.mark.parametrize(
    ("question", "may_answer"),
    [
        ("Are you vegan, Bob?", "bob"),
        ("bob, are you vegan?", "bob"),
        ("Hey Bob Lee: where do you live?", "bob"),
        ("@U2 are you vegan?", "bob"),
        ("Are you vegan <@U2>?", "bob"),
        ("Hi Bob! Are you vegan?", "bob"),
        ("Bob and Cy, are you vegan?", "bob cy"),
        ("Bob, do you like Cy?", "bob"),
        ("Are you Cy's brother, Bob?", "bob"),
        ("When is the audit, Bob?", "bob"),
        ("Bist du vegan, Bob?", "bob"),
        ("When is the audit?", "bob cy"),
        ("Where should we meet, folks?", "bob cy"),
        ("Are you vegan?", ""),
        ("Do you like Cy?", ""),
        ("Any allergies?", ""),
        ("Vegan?", ""),
        ("Bist du vegan?", ""),
        ("Is my flight on Friday?", ""),
        ("Bob, am I on call?", ""),
    ],
)
def test_a_question_in_a_group_is_for_those_it_is_evidently_put_to(question, may_answer):
    members = {"bob": ("U2", "Bob Lee"), "cy": ("cy", None)}
    found = [who for who, names in members.items() if is_put_to(question, *names, by_default=False)]
    assert found == may_answer.split()
