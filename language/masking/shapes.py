"""Secrets that show what they are, with no name beside them."""

import re
from collections.abc import Iterator

from language.masking.looks import Look, Span, look, stands_for_a_value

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
_LONG_WORD = re.compile(r"(?<![!-~])[!-~]{16,}+")
_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_KEY_SHAPES)})[\w-]*+", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,44}-----|\Z)", re.DOTALL
)

_URL_PASSWORD = re.compile(r"://[^\s:/@]*+:(?!\d+[/?#])([^\s/]{1,256})@")
_URL_SECRETS = (
    re.compile(r"[?&](?i:sig|(?:x-amz-)?signature|auth)=((?![\da-f]{8}-)[\w%.~+/=-]{16,}+)", re.ASCII),
    re.compile(r"hooks\.slack\.com/services/([\w/-]{20,}+)", re.ASCII),
    re.compile(r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,}+)", re.ASCII),
)
_COOKIES = re.compile(r"[Cc]ookie: [^\n'\"]++")
_COOKIE = re.compile(r"=([^\s;]++)")
_BEARER = re.compile(r"(?:earer|EARER) ([\w.~+/=-]{12,}+)", re.ASCII)
_AUTHORIZATION = re.compile(
    r"""uthorization\\?["']?[:=] ?\\?["']?(?i:basic |bearer |token |bot |apikey )?([\w.~+/=-]{8,}+)""",
    re.ASCII,
)


def issued_keys(text: str) -> Iterator[Span]:
    """Keys that their issuer marks, which are secrets wherever they stand."""
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in _PRIVATE_KEY.finditer(text))
    for word in _LONG_WORD.finditer(text):
        yield from (match.span() for match in _KEY.finditer(text, *word.span()))


def web_secrets(text: str) -> Iterator[Span]:
    """Secrets in URLs and HTTP headers."""
    if "://" in text:
        for match in _URL_PASSWORD.finditer(text):
            if not stands_for_a_value(match[1]) and match[1].lower() not in ("password", "token"):
                yield match.span(1)
    if "/" in text:
        yield from (match.span(1) for pattern in _URL_SECRETS for match in pattern.finditer(text))
    if "ookie: " in text:
        for header in _COOKIES.finditer(text):
            cookies = _COOKIE.finditer(text, *header.span())
            yield from (cookie.span(1) for cookie in cookies if look(cookie[1]) >= Look.DIGEST)
    if "earer " in text or "EARER " in text or "uthorization" in text:
        for pattern in (_BEARER, _AUTHORIZATION):
            yield from (match.span(1) for match in pattern.finditer(text) if look(match[1]) >= Look.ODD)
