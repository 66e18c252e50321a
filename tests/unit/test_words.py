import pytest

from language.words import is_unspaced, lowered, whole_words, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann's user_id is 42, OK?", "ann s user id is 42 ok"),
        ("Café Zürich, Łódź, Tromsø, Straße", "cafe zurich lodz tromso strasse"),
        ("İstanbul ırmak", "istanbul irmak"),
        ("Ｆｕｌｌ ﬁne", "full fine"),
        ("zero\u200bwidth", "zerowidth"),
        ("Встреча в ЧЕТВЕРГ", "встреча в четверг"),
        ("שָׁלוֹם", "שלום"),
        ("मुझे हिंदी पसंद है।", "मुझे हिंदी पसंद है"),
        ("和Acme的会议，改到3点", "和 acme 的会议 改到 3 点"),
        ("がっこう・コーヒー", "がっこう コーヒー"),
        ("👍 … !", ""),
    ],
)
def test_text_is_cut_into_words_without_case_or_accents(text, expected):
    assert words(text) == expected.split()


def test_the_quick_path_for_ascii_cuts_as_the_general_one_does():
    text = "".join(f"a{chr(code)}B " for code in range(128))
    assert words(text + "é") == [*words(text), "e"]


def test_a_contraction_is_one_whole_word_with_any_apostrophe():
    assert whole_words("That's that’s THATS") == ["thats"] * 3


def test_scripts_without_spaces_are_told_from_the_others():
    unspaced = ["会议", "かいぎ", "カイギ", "회의", "ประชุม"]
    assert [
        word for word in [*unspaced, "meeting", "встреча", "बैठक", "42", ""] if is_unspaced(word)
    ] == unspaced


def test_lowering_moves_no_character():
    everything = "".join(map(chr, range(0x20000)))
    assert len(lowered(everything)) == len(everything)
    assert lowered("İzmir, CAFÉ") == "izmir, café"
