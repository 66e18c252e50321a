"""However a handle is spelt, it is one person."""

from factbus import Place

SPELLINGS = [Place("whatsapp", "+15550100"), Place("whatsapp", "15550100"), Place(" WhatsApp", "+1 555 0100")]


def test_each_spelling_reads_writes_links_and_erases_the_same_person(space):
    plus, bare, spaced = SPELLINGS
    first = space.say("I live in Cork", plus, id="1")
    assert space.say("I live in Cork", spaced, id="1") == first
    space.client.remember("user", "lives in", "Leeds", spaced)
    assert [fact.value for fact in space.agent("bound", place=plus).history("user", "lives in", bare)] == [
        "Leeds",
        "Cork",
    ]
    assert space.client.link(spaced.handle, "Slack:U1").handles == ["slack:U1", "whatsapp:15550100"]
    assert space.client.erase(plus.handle).claims == 2
    assert space.texts(scope="space") == ""


def test_the_command_line_says_when_a_name_matched_nobody(space):
    space.say("I live in Cork", SPELLINGS[0])
    assert space.run("link", "whatsapp:15550100", "slack:typo").stderr.endswith("from 'slack:typo'\n")
    assert "matched nobody" in space.run("erase", "whatsapp:15550199").stdout
