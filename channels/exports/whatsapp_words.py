"""Telling what a person typed from what WhatsApp writes under their name."""

import re

LEFT_TO_RIGHT, RIGHT_TO_LEFT = "\u200e", "\u200f"

_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\u061c]")

# Android marks these in no way, so they are known by their wording.
_NOTICES = """
null|waiting for this message|waiting for this message. this may take a while|live location shared
this message was deleted|you deleted this message|missed voice call|missed video call
voice call|video call|missed group voice call|missed group video call|view once message omitted
image omitted|video omitted|audio omitted|sticker omitted|gif omitted|contact card omitted|document omitted
se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje|llamada perdida
llamada de voz perdida|videollamada perdida
mensagem apagada|esta mensagem foi apagada|essa mensagem foi apagada|você apagou esta mensagem
você apagou essa mensagem|apagou esta mensagem|chamada de voz perdida|chamada de vídeo perdida
ce message a été supprimé|vous avez supprimé ce message|appel vocal manqué|appel vidéo manqué
diese nachricht wurde gelöscht|du hast diese nachricht gelöscht|verpasster sprachanruf|verpasster videoanruf
questo messaggio è stato eliminato|hai eliminato questo messaggio|chiamata vocale persa|videochiamata persa
dit bericht is verwijderd|u hebt dit bericht verwijderd|je hebt dit bericht verwijderd
gemiste spraakoproep|gemiste video-oproep
данное сообщение удалено|вы удалили данное сообщение|пропущенный аудиозвонок|пропущенный видеозвонок
це повідомлення видалено|ви видалили це повідомлення
tato zpráva byla odstraněna|tuto zprávu jste odstranil/a|zmeškaný hovor|zmeškaný videohovor
ta wiadomość została usunięta|usunięto tę wiadomość|bu mesaj silindi|bu mesajı sildiniz
cevapsız sesli arama|cevapsız görüntülü arama
pesan ini dihapus|pesan ini telah dihapus|anda menghapus pesan ini|panggilan suara tak terjawab
تم حذف هذه الرسالة|لقد حذفت هذه الرسالة|הודעה זו נמחקה|מחקת את ההודעה הזו|यह मैसेज डिलीट कर दिया गया है
"""
NOTICES = frozenset(re.split(r"[|\n]", _NOTICES.strip()))

_OPENINGS = ("Messages and calls are end-to-end encrypted", "POLL:\n")
_FILE_NAME = r"[^\n]{1,255}\.[A-Za-z][A-Za-z0-9]{1,4}"
_DOCUMENT = re.compile(
    r"[^\n]{1,255}\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|txt|csv|rtf|epub|zip|rar|apk|vcf|jpe?g|png|mp[34]|m4a)"
    r"(?: •[^\n]*)?",
    re.IGNORECASE,
)
_LOCATION = re.compile(r"[^:\n]{1,30}: https://maps\.google\.com/\?q=[-\d.,]+")
_ATTACHED = (
    "file attached|Datei angehängt|archivo adjunto|arquivo anexado|ficheiro anexado|fichier joint"
    "|file allegato|bestand bijgevoegd|файл добавлен"
)
_MEDIA = re.compile(
    r"<[^\W\d](?:[^<>=]*\s[^<>=]+|[^\x00-\x7f]+)>"
    rf"|(?:[A-Z]{{3}}-\d{{8}}-WA\d+\.\w*|[^\n]{{1,255}}\.vcf|\u200e{_FILE_NAME}) \([^()]+\)"
    rf"|{_FILE_NAME} \((?:{_ATTACHED})\)"
)
_EDIT_WORDS = "edit|bearbeitet|modifi|bewerkt|измен|upraven|edytow|düzenlen|تعديل|נערכה"
_EDITED = re.compile(rf" ?<[^<>\n]{{3,30}}(?:{_EDIT_WORDS})[^<>\n]{{0,20}}>$", re.IGNORECASE)
# Each mark that opens a quotation, and those that can close it.
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“”", "”": "”", "«": "»", "»": "«»"}
# The marks in "Bo '92: I'm here" are apostrophes. Japanese has no spaces around its own.
_QUOTED = re.compile(
    "「[^」]{1,200}」|"
    + "|".join(
        rf"(?<= )(?!['‘]\d\d:){opening}[^{closing}]{{1,200}}[{closing}](?!\w)"
        for opening, closing in _QUOTES.items()
    )
)
_EVENT = re.compile(
    r" (?:changed (?:the|this|their)|created (?:the )?group|security code|end-to-end|disappearing messages)\b"
    r"|^Disappearing messages "
)
_MEMBERSHIP = re.compile(r" (?:added you|were added|left|joined using .*)$")


def is_event(line: str, colon: int) -> bool:
    """Whether a line's first colon belongs to a system line, such as one that quotes a group's name."""
    quotations = _QUOTED.finditer(unmarked(line[: colon + 300]))
    colon = len(unmarked(line[:colon]))
    return any(one.start() < colon < one.end() for one in quotations) or bool(_EVENT.search(line[:colon]))


def shows_group(system_line: str) -> bool:
    """Only a group has a name to quote, and members who come and go."""
    text = unmarked(system_line[:400])
    return bool(_QUOTED.search(text) or _MEMBERSHIP.search(text))


def unmarked(text: str) -> str:
    """The text without the invisible marks that set its direction."""
    return _MARKS.sub("", text)


def typed(body: str, mark: str | None, attached: bool) -> str:
    """What the sender typed of an entry: its text or its caption, or nothing.

    `mark` is the invisible character that iOS puts before its own words, in any language. It also
    starts the line of an entry that has something `attached`.
    """
    first, _, rest = body.partition("\n")
    if _is_media(first) or _is_media(unmarked(first)):
        body, attached = rest, True
    elif mark and (attached or body.startswith(mark)):
        body = body.partition(mark)[0]
    elif mark and body.endswith(">"):  # "This message was edited"
        body = body.partition(f"{mark}<")[0]
    text = unmarked(body).strip()
    text = text[:-80] + _EDITED.sub("", text[-80:])
    if attached:
        return "" if _DOCUMENT.fullmatch(text) else text
    return "" if _is_notice(text.replace("\xa0", " ")) else text


def _is_notice(text: str) -> bool:
    return (
        text.rstrip(".").casefold() in NOTICES
        or text.startswith(_OPENINGS)
        or bool(_LOCATION.fullmatch(text))
    )


def _is_media(line: str) -> bool:
    return len(line) < 400 and _MEDIA.fullmatch(line) is not None
