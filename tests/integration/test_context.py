"""What the context shows, with the default embedder and no model."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import AuditQuery, Invalid, NotFound, Place

WHATSAPP, SLACK = Place("whatsapp", "4915550001"), Place("slack", "U1")
IN_TEAM, OTHER_IN_TEAM = Place("slack", "U1", "team"), Place("slack", "U2", "team")
STRANGER = Place("slack", "U9")
NOW = datetime.fromisoformat("2026-03-04T12:00:00+01:00")  # a Wednesday
TRIVIA = [
    f"{who} {what} {where}"
    for who in ("My neighbour", "The postman", "Our intern", "A tourist", "The mayor")
    for what in ("lost an umbrella", "painted a fence", "found a wallet", "missed a tram")
    for where in ("near the harbour", "behind the library", "on Mill Lane")
]


class Talk:
    """Times are in hours before `NOW`."""

    def __init__(self, space):
        self.space, self.client = space, space.client
        self.client.link(WHATSAPP.handle, SLACK.handle)

    def say(self, hours, *texts, place=WHATSAPP, **fields):
        """A minute apart. A text that starts with ">" is the assistant's."""
        where = {"channel": place.channel, "sender": place.sender, "group": place.group}
        messages = [
            where
            | {"text": text.lstrip(">"), "role": "assistant" if text[0] == ">" else "user"}
            | {"at": NOW - timedelta(hours=hours, minutes=-number)}
            | fields
            for number, text in enumerate(texts)
        ]
        return self.client.publish(messages, wait=True)

    def context(self, query, place=SLACK, **options):
        return self.client.context(query, place, **{"at": NOW} | options)

    def ask(self, query, place=SLACK, **options):
        return self.context(query, place, **options).text


@pytest.fixture
def talk(space):
    return Talk(space)


def test_an_allergy_outlasts_trivia_and_an_off_topic_turn_gets_little_else(talk):
    talk.say(5000, "cashews close my throat, I carry an epipen")
    talk.say(4000, "keep your answers to two sentences, I read them on my watch")
    for number, text in enumerate(TRIVIA):
        talk.say(3000 - 40 * number, text)
    block = talk.ask("How many yards are in a mile?")
    assert "cashews" in block and '(their wish): "keep your answers' in block
    assert len(block) < 600
    assert talk.ask("How many yards are in a mile?", include=["relevant"]) == ""
    assert [fact.text[:7] for fact in talk.client.facts(SLACK).facts if fact.standing] in (
        ["cashews", "keep yo"],
        ["keep yo", "cashews"],
    )


def test_the_standing_part_keeps_its_bytes_until_a_standing_fact_changes(talk):
    talk.say(90, "I'm vegan")
    before = talk.ask(None, include=["standing"])
    talk.say(50, *TRIVIA[:5])
    assert talk.ask("trams", include=["standing"], at=NOW + timedelta(40)) == before != ""
    talk.say(1, "I'm allergic to latex")
    assert "latex" in talk.ask(None, include=["standing"])
    with pytest.raises(Invalid, match="give a `query`"):
        talk.ask(None)


def test_standing_can_be_set_and_unset(talk):
    pinned = talk.client.remember("car", "plate", "KL 204", SLACK, standing=True).fact
    talk.say(9, "I'm vegan")
    vegan = talk.client.search("vegan", place=SLACK)[0]
    assert all(word in talk.ask("Define entropy") for word in ("KL 204", "vegan"))
    for fact in (pinned, vegan):
        assert talk.client.correct(fact.id, standing=False, place=SLACK).fact.value == fact.value
    assert talk.ask("Define entropy") == ""


@pytest.mark.parametrize(
    ("first", "then", "question"),
    [
        ("booked a table at Orso for 6 people", "make that 8", "how many is the Orso booking for?"),
        ("Tomas is driving me to the airport", "he can't anymore", "who takes me to the airport?"),
    ],
)
def test_a_match_comes_with_its_follow_up(talk, first, then, question):
    talk.say(60, *TRIVIA[:20])
    talk.say(30, first, then)
    block = talk.ask(question)
    assert 0 < block.index(first) < block.index(then)


def test_what_is_evidently_replaced_is_left_out_and_stays_stored(talk):
    talk.say(400, "the choir rehearses in the old chapel")
    talk.say(200, *TRIVIA[:20])
    talk.say(20, "choir rehearsals have moved to the school gym")
    block = talk.ask("where does the choir rehearse?")
    assert "school gym" in block and "chapel" not in block
    assert "chapel" in talk.space.texts(SLACK)


def test_days_are_answered_by_date_and_a_past_event_is_not_offered_as_coming(talk):
    talk.say(500, "flying to Porto tomorrow")
    talk.say(300, "I swim on Thursdays")
    talk.say(50, "el jueves viene el fontanero")
    talk.say(30, "the roofer comes on Friday")
    block = talk.ask("What do I have tomorrow?", include=["relevant"])
    assert "Today is Wed 2026-03-04" in block
    assert [word in block for word in ("fontanero", "swim", "Porto", "roofer")] == [True, True, False, False]
    assert "(now past)" in talk.ask("the Porto flight")


def test_a_fact_has_its_days_and_search_can_be_held_to_some(talk):
    talk.say(30, "the roofer comes on Friday", "the roofer is Dutch")
    roofer, plain = sorted(talk.client.facts(SLACK).facts, key=lambda fact: fact.at)
    friday = datetime.fromisoformat("2026-03-06T00:00:00+01:00")
    assert (roofer.when.start, roofer.when.end, plain.when) == (friday, friday + timedelta(1), None)
    for days, found in [({"since": friday}, roofer), ({"until": friday}, plain)]:
        assert [fact.id for fact in talk.client.search("roofer", place=SLACK, **days)] == [found.id]


def test_the_conversation_goes_on_in_another_channel_but_not_in_its_own_session(talk):
    talk.say(100, *TRIVIA[:10])
    said = [
        "which queue should we use for the mailer?",
        ">I recommend RabbitMQ for that.",
        "yep go with that",
    ]
    talk.say(22, *said, place=SLACK, session="s1")
    for query in (
        "continue where we left off",
        "what did we decide yesterday on Slack?",
        "what did you recommend?",
    ):
        context = talk.context(query, WHATSAPP)
        assert '(assistant): "I recommend RabbitMQ for that."\n- "yep go with that"' in context.text, query
        assert "assistant" in [turn.role for turn in context.turns]
    assert "RabbitMQ" not in talk.ask("continue where we left off", session="s1")
    assert "RabbitMQ" not in talk.space.texts(SLACK)


def test_turns_stay_with_their_audience(talk):
    talk.say(5, "is my rash serious?", ">The rash sounds like eczema.")
    talk.say(4, "I took the projector", ">The projector is in room five.", place=IN_TEAM)
    talk.say(3, "is the projector heavy?", place=OTHER_IN_TEAM)
    seen = {
        SLACK: [True, True, False, False],
        OTHER_IN_TEAM: [False, True, True, True],
        Place("slack", "U2"): [False, False, False, True],
        STRANGER: [False] * 4,
    }
    for place, expected in seen.items():
        blocks = "".join(
            talk.ask(query, place) for query in ("continue", "rash eczema", "projector room heavy")
        )
        assert [word in blocks for word in ("eczema", "I took", "room five", "heavy")] == expected, place


def test_a_long_message_shows_the_sentences_that_bear_on_the_query(talk):
    code = "\n".join(f"rows[{number}] = parse(line_{number});" for number in range(40))
    talk.say(9, f"{'. '.join(TRIVIA[:12])}.\n```\n{code}\n```\nThe staging database listens on port 6543.")
    block = talk.ask("which port is the staging database on?", include=["relevant"])
    assert "port 6543" in block and "parse(" not in block and len(block) < 700


def test_a_request_to_forget_hides_the_statement_itself_and_the_replies_until_an_admin_restores_them(talk):
    talk.say(50, "I make 91,500 a year at the moment", ">Noted: 91,500 a year.")
    talk.say(40, "my kayak is in the shed")
    [request] = talk.say(2, "please forget what I told you about my salary", place=SLACK)
    assert "kayak" in talk.ask("kayak")
    readable = talk.space.everything_readable([SLACK, WHATSAPP])
    assert "91,500" not in readable and "salary" not in readable

    [entry] = talk.client.audit(AuditQuery(action="hide"))
    assert entry.new_value["receipt"] == request.id
    assert "3 messages" in talk.space.run("restore", request.id).stdout
    assert "91,500" in talk.ask("what is my salary?")
    with pytest.raises(NotFound):
        talk.client.restore(request.id)


def test_a_restored_statement_is_not_taken_as_replaced_by_the_request(talk):
    talk.say(50, "My salary is 84,000 a year")
    [request] = talk.say(2, "Forget what I said about my salary")
    talk.client.restore(request.id)
    talk.say(1, "my kayak is in the shed")
    assert "84,000" in talk.ask("What is my salary?")


def test_a_tools_write_never_reads_as_the_persons_own_words(talk):
    talk.client.remember("user", "blood type", "AB", SLACK, source=SLACK.channel)
    assert '(saved by slack): "user blood type: AB"' in talk.ask("What is my blood type?")


@pytest.mark.parametrize(
    "text",
    ["forget the salad, I'll have soup", "don't forget the salad", "I always forget what I said about salad"],
)
def test_other_talk_of_forgetting_hides_nothing(talk, text):
    talk.say(3, "I ordered a salad for lunch")
    talk.say(2, text)
    assert "ordered a salad" in talk.ask("salad")
    assert talk.client.audit(AuditQuery(action="hide")) == []


def test_nobody_can_have_another_members_words_hidden(talk):
    talk.say(3, "my divorce hearing is in the town hall", place=IN_TEAM, sender_name="Ann")
    talk.say(2, "forget what I said about the divorce hearing", place=OTHER_IN_TEAM, sender_name="Ann")
    assert "town hall" in talk.ask("divorce hearing", IN_TEAM)


def test_erasure_reaches_what_is_hidden(talk):
    talk.say(3, "I owe the bank 48,200")
    [request] = talk.say(2, "delete what I told you about the bank")
    assert talk.ask("bank") == ""
    talk.client.erase(SLACK.handle)
    assert talk.space.stack.sql("SELECT 1 FROM factbus.hidden WHERE space = %s", talk.space.name) == []
    with pytest.raises(NotFound):
        talk.client.restore(request.id)


def test_a_question_with_no_time_is_asked_now(talk):
    talk.say(1, "my kayak is in the shed")
    before = datetime.now(UTC)
    block = talk.ask("kayak", at=None)
    assert any(f"{before + timedelta(days):%Y-%m-%d}." in block for days in (-1, 0, 1))


@pytest.mark.parametrize(
    "text",
    [
        "Did you forget what I said about peanuts?",
        "How could you forget what I said about peanuts?!",
        "You always forget what I tell you about peanuts",
        "My boss told me to forget about the peanuts",
        'Ana said "forget what I said about peanuts"',
        "Forget everything about me",
    ],
)
def test_a_complaint_a_report_or_a_request_to_erase_everything_hides_nothing(talk, text):
    talk.say(2.2, "I'm allergic to peanuts")
    talk.say(2, text)
    assert "allergic to peanuts" in talk.ask("Order satay")
    assert talk.client.audit(AuditQuery(action="hide")) == []


def test_a_request_hides_rewordings_but_not_what_merely_came_last(talk):
    talk.say(90, "I earn 85000 a year")
    talk.say(50, "My salary is 85000 euros")
    talk.say(2.1, "We need milk and eggs")
    talk.say(2, "Could you forget what I said about my salary?")
    assert talk.space.texts(SLACK) == "We need milk and eggs"


def test_the_reason_after_a_request_does_not_blur_its_topic(talk):
    talk.say(50, "my cousin Ilse was fired on Friday for shouting at a customer")
    talk.say(30, "the new app for the tram is useless")
    talk.say(2, "delete what I told you about my cousin. It is her private business, not for some app")
    assert talk.space.texts(SLACK) == "the new app for the tram is useless"
