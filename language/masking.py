"""Replaces secrets in text and in JSON values with `[secret]`.

Every message passes through here, so a cheap test guards each rule. To stay linear, a pattern
starts at the edge of a word or on a literal, and never gives back an unbounded run.
"""

import re
from typing import Any

MASK = "[secret]"

# Keys that their issuers mark with a prefix.
_KEY_SHAPES = (
    r"fb_[\w-]{43}",  # Factbus
    r"sk-(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20}",  # OpenAI, Anthropic, OpenRouter and their imitators
    r"[sr]k_(?:live|test|prod)_\w{10}|whsec_[\w+/]{20}",  # Stripe
    r"gh[pousr]_\w{20}|github_pat_\w{20}|gl(?:pat|dt|ft|rt|ptt|cbt|oas|soat|imt|agent)-[\w.-]{19}\w",
    r"xox[abeoprs]-[\w-]{10}|xapp-\d-[\w-]{10}",  # Slack
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Z0-9])",  # AWS
    r"AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{19}\w",  # Google
    r"(?:hf|gsk|npm|r8|shpat|shpss|shpca|shppa|lin_api|ntn|secret|sbp|do[por]_v1)_[A-Za-z0-9]{30}",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30}|pypi-AgE[\w-]{30}|sq0(?:csp|atp)-[\w-]{22}",
    r"(?:dckr_pat|sb_secret)_[\w-]{20}|hv[sb]\.[\w-]{24}|ATATT3[\w=-]{30}|AGE-SECRET-KEY-1\w{50}",
    r"SG\.[\w-]{16,32}\.[\w-]{30}|SK[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b",  # SendGrid, Twilio, Mailchimp
    r"EAA[A-Za-z0-9]{80}",  # Meta
    r"(?:bot)?\d{8,12}:AA[\w-]{30}",  # Telegram
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27}",  # Discord
    r"eyJ[\w-]{8,1024}+\.[\w-]*+(?:\.[\w-]++){1,3}",  # JWT
)
_LONG_WORD = re.compile(r"(?<![!-~])[!-~]{16}")
_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_KEY_SHAPES)})[\w-]*+", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,44}-----|\Z)", re.DOTALL
)

# In these the group `secret` is replaced and the rest stays.
_IN_CONTEXT = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"://[^\s:/@]*+:(?P<secret>(?!\d+[/?#])[^\s/]+)@",
        r"(?i)[?&](?:sig|(?:x-amz-)?signature|(?:access_|api_?)?(?:token|key)|auth)=(?P<secret>(?![\da-f]{8}-)[\w%.~+/=-]{16,}+)",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,}+)",
        r"(?i)\bbearer (?P<secret>(?=[a-z._-]{0,40}\d)[\w.~+/=-]{16,}+)",
        r"(?i)\bauthorization[\"']?: ?[\"']?(?:basic|bearer|token) (?P<secret>[\w.~+/=-]{8,}+)",
    )
)

_MANY_DIGITS = re.compile(r"\d{4}[ .\xa0-]{0,2}\d{4}")
_CARD = re.compile(
    r"(?<![0-9A-Za-z_+#])(?<![0-9A-Za-z][.-])"
    r"(?:\d{13,19}|\d{4}(?P<gap>[ .\xa0-]|  )(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5}))"
    r"(?![0-9A-Za-z_]|[.-]\d)"
)
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|4\d{12}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6[0245])\d{14,17}"
)
_OTHER_NUMBER = re.compile(
    r"(?i)\b(?:order|invoice|tracking|ticket|serial|imei|ref|reference|booking)"
    r"(?: (?:number|no\.?|id|is))*[ :#]*$"
)

_PASSWORD = (
    r"pass(?:word|wd|code|phrase|wort)|pwd|kennwort|wachtwoord|contrase[nñ]a|senha|palavra-passe"
    r"|mot de passe|hasło|şifre[mn]?|пароль|पासवर्ड|(?:seed|recovery) phrase"
)
_PASSWORD_CJK = r"密码|密碼|口令|パスワード|暗証番号|비밀번호"
_CODE = r"pin(?:[ _-]?(?:code|number))?|cv[vc]2?"
_CREDENTIAL = (
    r"(?:api|access|secret|private|signing|encryption|account|master)[ _-]?key"
    r"|(?:api|access|auth|bearer|bot|refresh|session)[ _-]?token"
    r"|(?:client|api|app|signing|webhook)[ _-]?secret"
)
_HINT = re.compile(
    r"pass|pw|kennwort|wachtwoord|contrase|senha|hasło|şifre|пароль|पासवर्ड|phrase|pin|cv[vc]|key|token|secret|"
    + _PASSWORD_CJK
)
_NAME = (
    rf"(?P<password>{_PASSWORD}|\bpw|(?<=_)pass|(?<!ing )\bpass(?= ?[:=]))|(?<![a-z])(?P<code>{_CODE})"
    rf"|{_CREDENTIAL}|token|(?<!\[)secret|(?<![a-z])(?P<key>key)"
)
_IS = r"is|was|to|est|es|ist|lautet|è|é|это|是"
_OF_WHAT = r"\s(?:for|to|of|on|at|de|del|du|da|do|für|от|для)(?:\s[^\s,;:=]{1,40}){1,4}?"
_SIGN = r"\s{0,8}(?:=>|:=|[:=：])\*{0,2}\s{0,8}"
_VERB = (
    rf"(?:['’]s|\s[-–—]|(?:\s(?:has been|is|was))?\s(?:changed|set|reset) to|\s{{1,8}}(?:{_IS}))"
    r"(?:\s(?:now|still|just))?\s?[:,]?\s{1,8}"
)
_NAMED = re.compile(
    rf"(?:{_NAME})(?![^\W_])[\"'*`]{{0,2}}(?:(?:{_OF_WHAT})??(?P<link>{_SIGN}|{_VERB})|\s)", re.IGNORECASE
)
_NAMED_CJK = re.compile(
    rf"(?:{_PASSWORD_CJK})(?:是|为|為|改成了?|改为|は|는|은)?[ :：=「“]{{0,3}}"
    r"(?P<secret>[!-~]{4,}+)"
)
_NAMED_AFTER = re.compile(
    rf"(?<!\S)(?P<secret>\S{{4,64}}+) (?:is|as) (?:my|the|our|your) (?:\w{{1,20}} )?(?:{_PASSWORD})\b(?! \w)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(["'`])(.{0,256}?)\1|[“‘«„](.{1,256}?)[”’»“]""")
_WORD = re.compile(r"\S+")
_NEXT_WORD = re.compile(r" ([^\W_]{1,40})(?![^\s.,;!?])")
_DIGITS = re.compile(r"\d{3,12}(?!\w)")
_RANDOM = re.compile(
    r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=.~!@#$%^&*-]+|(?:[a-z+/_-]*+[A-Z]++){6}\S*", re.ASCII
)
_UUID_OR_COMMIT = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}")
_UNLIKE_A_WORD = re.compile(r"\d|[^\W_][!@#$%^&*_+=]+[^\W_]|[@#$%^&*+]")

# Words that say something about a password, or end one made of several words.
_PLAIN = """
a about after again all also always an and are as at bad because been before being below blank broken but by
case-sensitive changed changing compromised correct different due easy empty encrypted expired expiring fine
for forgotten from getting going good hard hashed her here hidden his i if in incorrect inside invalid is it
its kept known leaked locked long longer lost managed mandatory missing much my needed never new no none not
now null of ok okay old on only optional or our please pretty private probably protected quite really required
reset rotated safe same saved secret secure sent set shared short simple so something somewhere still stored
strong super thanks that the their then there this to too true false under unknown used valid very weak what
when where which with working written wrong you your
abgelaufen auf falsch im nicht sehr sicher und zu dans et expiré faible le pas sur très trop demasiado el en
incorrecta la muy segura y e errada fraca muito não non troppo niet в и на не неверный очень слишком
"""
_PLAIN_WORDS = frozenset(_PLAIN.split())

_SECRET_NAME = re.compile(
    rf"(?:{_PASSWORD}|{_PASSWORD_CJK}|{_CREDENTIAL}|(?:^| )(?:{_CODE}|pw)|(?:db|smtp|admin|user) pass)s?"
    r"(?: (?:value|hash|\d+)| (?:for|of|to) .*)?$"
)
_MAYBE_SECRET_NAME = re.compile(r"(?:token|secret|credential)s?$")
_NAME_BREAK = re.compile(r"[\s_.:/-]+|(?<=[a-z])(?=[A-Z])")
_ASKS = re.compile(rf"(?i)\b(?:{_PASSWORD}|{_CODE}|{_CREDENTIAL})\b(?! (?:manager|policy))|{_PASSWORD_CJK}")
_ASKS_ABOUT = re.compile(r"(?i)\s*(?:when|where|why|how|who|did|have|has)\b")
_SENTENCE = re.compile(r"[^.?!。？]+[.?!。？]*")
_LEAD_IN = re.compile(r"(?i)(?:(?:sure|ok|okay|yes|yeah|try|use|it['’]?s|it is|that['’]s)[,:]? ){0,3}")
_REPLIES = frozenset({"yes", "yeah", "yep", "nope", "sure", "done", "why", "lol", "sorry", "later", "forgot"})


def mask(text: str) -> str:
    """The text with each secret replaced. Masking twice changes nothing more."""
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    if _LONG_WORD.search(text) or "://" in text or "uthorization" in text:
        text = _KEY.sub(MASK, text)
        for pattern in _IN_CONTEXT:
            text = pattern.sub(_hide, text)
    if _MANY_DIGITS.search(text):
        text = _CARD.sub(_hide_card, text)
    if _HINT.search(text.lower()):
        text = _NAMED_CJK.sub(_hide, text)
        text = _NAMED_AFTER.sub(lambda m: _hide(m) if _UNLIKE_A_WORD.search(m["secret"]) else m[0], text)
        text = _mask_named(text)
    return text


def mask_value(value: Any, key: str | None = None) -> Any:
    """A JSON value with its secrets replaced; all of it, when `key` plainly names a secret."""
    if value is None or isinstance(value, bool) or value == "":
        return value
    if key and _names_secret(key, value):
        return MASK
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return _mask_object(value)
    if isinstance(value, list):
        return [mask_value(item, key) for item in value]
    if isinstance(value, int) and key and "card" in key.lower() and _is_card(str(value)):
        return MASK
    return value


def mask_answer(text: str, before: str | None) -> str:
    """Like `mask`, and also hides a bare reply to a turn that asked for a secret."""
    text = mask(text)
    if not before or MASK in text or not _asks_for_secret(before[-300:]):
        return text
    lead_in = _LEAD_IN.match(text)
    words = text[lead_in.end() if lead_in else 0 :].split()
    if not words:
        return text
    word = words[0].rstrip(".,!?")
    plain = len(word) < 3 or word.lower() in _PLAIN_WORDS or word.lower() in _REPLIES
    if plain or not (len(words) == 1 or _UNLIKE_A_WORD.search(word)):
        return text
    return text.replace(words[0], MASK, 1)


def _asks_for_secret(turn: str) -> bool:
    sentences = _SENTENCE.findall(turn)
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))] or sentences
    return any(_ASKS.search(question) and not _ASKS_ABOUT.match(question) for question in questions)


def _mask_object(value: dict[str, Any]) -> dict[str, Any]:
    masked: dict[str, Any] = {}
    for name, item in value.items():
        new_name = mask(name)
        if new_name in masked:  # two secrets as names must not become one entry
            new_name += f" {len(masked) + 1}"
        masked[new_name] = mask_value(item, name)
    return masked


def _names_secret(key: str, value: Any) -> bool:
    name = _NAME_BREAK.sub(" ", key[-256:]).lower().strip()
    if _SECRET_NAME.search(name):
        return True
    # A "token" may be a coin and a "secret" a surprise party, so the value decides.
    return bool(_MAYBE_SECRET_NAME.search(name)) and isinstance(value, str) and _is_one_odd_word(value)


def _is_one_odd_word(value: str) -> bool:
    return " " not in value and (len(value) >= 12 or (len(value) >= 6 and bool(_UNLIKE_A_WORD.search(value))))


def _hide(match: re.Match[str]) -> str:
    text = match.string
    return text[match.start() : match.start("secret")] + MASK + text[match.end("secret") : match.end()]


def _hide_card(match: re.Match[str]) -> str:
    digits = "".join(str(int(char)) for char in match[0] if char.isdecimal())
    before = match.string[max(0, match.start() - 30) : match.start()]
    return MASK if _is_card(digits) and not _OTHER_NUMBER.search(before) else match[0]


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    luhn = sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(reversed(digits)))
    return luhn % 10 == 0


def _mask_named(text: str) -> str:
    """Hides what follows "password is", "api_key=" and the like."""
    parts, done, position = [], 0, 0
    while name := _NAMED.search(text, position):
        position = name.end()
        if span := _secret_after(name):
            parts += [text[done : span[0]], MASK]
            done = position = span[1]
    return "".join(parts) + text[done:]


def _secret_after(name: re.Match[str]) -> tuple[int, int] | None:
    text, start, link = name.string, name.end(), name["link"] or ""
    if name["code"]:
        digits = _DIGITS.match(text, start)
        shortest = 4 if name["code"].lower().startswith("pin") else 3
        return digits.span() if digits and len(digits[0]) >= shortest else None
    if quoted := _QUOTED.match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        value = text[start:end]
    else:
        value = _word_at(text, start, 256)
    if not value or value.startswith(MASK):
        return None
    if not name["password"]:
        if not _is_credential(value, stated=bool(link) and not name["key"]):
            return None
    elif not quoted and not _is_password(value, link, len(_phrase_after(text, start + len(value)))):
        return None
    if quoted:
        return start, end
    end = start + len(_word_at(text, start, len(text)))
    if name["password"] and value.isalpha() and "=" not in link:
        end += sum(map(len, _phrase_after(text, end)))
    return start, end


def _phrase_after(text: str, end: int) -> list[str]:
    """The further words of a passphrase, each with its space."""
    words: list[str] = []
    while len(words) < 24 and (word := _NEXT_WORD.match(text, end)) and word[1].lower() not in _PLAIN_WORDS:
        words.append(word[0])
        end = word.end()
    return words


def _word_at(text: str, start: int, limit: int) -> str:
    word = _WORD.match(text, start, start + limit)
    return word[0].rstrip(".,;?)") if word else ""


def _is_credential(value: str, stated: bool) -> bool:
    if not stated and (len(value) < 20 or _UUID_OR_COMMIT.fullmatch(value)):
        return False
    return len(value) >= 8 and bool(_RANDOM.fullmatch(value))


def _is_password(value: str, link: str, more_words: int) -> bool:
    if link.strip().lower() in ("", "to"):
        return len(value) >= 4 and bool(_UNLIKE_A_WORD.search(value))
    return (
        link == "=" or (len(value) > 4 and more_words >= 3) or value.lower().rstrip("!") not in _PLAIN_WORDS
    )
