import pytest

from memory.handles import usual_handle


@pytest.mark.parametrize(
    "spelling",
    [
        "whatsapp:+15550100",
        " WhatsApp :15550100",
        "whatsapp:+1 (555) 01-00",
        "whatsapp:001.555.0100",
        "whatsapp:whatsapp:+15550100",
        "whatsapp:15550100@s.whatsapp.net",
        "whatsapp:\u202a+1\u00a0555\u20110100\u202c",
        "whatsapp:+1 (0)555 0100",
        "whatsapp:＋１５５５０１００",
    ],
)
def test_every_usual_way_to_write_a_number_is_one_handle(spelling):
    assert usual_handle(spelling) == "whatsapp:15550100"


@pytest.mark.parametrize(
    "handle", ["whatsapp:US.1349", "whatsapp:Bo 2", "slack:U024", "telegram:-1001555", "irc:+15550100"]
)
def test_any_other_sender_stays_as_it_is(handle):
    assert usual_handle(handle) == handle
