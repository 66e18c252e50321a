"""Passwords on command lines, where a position or a one-letter option is all that names them."""

import re
from collections.abc import Iterator

from language.masking.looks import Look, Span, is_literal, look
from language.wordlists import rows

_OPTIONS = {program: options for program, *options in rows(__package__, "password_options")}
_VALUE = r"""(?:"([^"\n]{1,256})"|'([^'\n]{1,256})'|([^\s"'`]++))"""
_OPTION = re.compile(rf"(?P<option> -[pPaw])(?P<gap> ?)(?!-){_VALUE}")
_USER_OPTION = re.compile(r" (?:-[uU]|--user|login\b)")
_PORT = re.compile(r"[\d.:-]+(?:/(?:tcp|udp))?")
_COMMAND_END = re.compile(r"(?<!\\)\n|&&|[|;]")
_PROGRAM = re.compile(r"[\w-]+")
_LONGEST_COMMAND = 200  # characters before an option

_USER_AND_PASSWORD = re.compile(
    r""" (?:-[a-zA-Z]{0,3}[uU]|--(?:proxy-)?user|--auth|-a)[ =]?["']?[\w.@\\$-]{1,80}[:%]([^\s"'`]++)"""
)
_TAKES_USER_AND_PASSWORD = re.compile(r"\b(?:curl|https?|smbclient)\b")

_SIGN_IN_CALLS = ("auth", "login", "getconnection", "credential")
_USER_THEN_PASSWORD = r"""\((?:[^,()\n]{1,200}, ?)?["'][^"'\n]{1,80}["'], ?["']([^"'\s]{1,256})["']\)"""

# Each is tried only on a text that holds its literal.
_FORMS = [
    (literal, re.compile(pattern))
    for literal, pattern in (
        ("identified ", rf"(?i)identified (?:with \w+ )?by (?=[\"']){_VALUE}"),
        ("chpasswd", r"""echo ["']?[\w.-]{1,40}:([^\s"']++)["']? ?\| ?(?:sudo )?chpasswd"""),
        ("sudo -s", rf"echo {_VALUE} ?\| ?sudo -S"),
        ("--password-stdin", rf"echo {_VALUE} ?\|[^|\n]{{1,120}}--password-stdin"),
        ("htpasswd", rf"htpasswd -\w{{0,4}}b\w{{0,4}} \S++ \S++ {_VALUE}"),
        (" pass:", r"-pass\w{0,4} pass:([^\s\"']++)"),
        ("requirepass", rf"requirepass {_VALUE}"),
        ("-asplaintext", rf"ConvertTo-SecureString (?:-String )?{_VALUE} -AsPlainText"),
        ("sqlplus", r"sqlplus (?:-\w )?\w++/([^\s@]++)"),
        *((call, rf"(?i){call}\w{{0,12}}(?: ?= ?)?{_USER_THEN_PASSWORD}") for call in _SIGN_IN_CALLS),
    )
]


def command_secrets(text: str, low: str) -> Iterator[Span]:
    if " -" in text:
        for match in _OPTION.finditer(text):
            if _is_password_option(match):
                yield _value(match)
        for match in _USER_AND_PASSWORD.finditer(text):
            if is_literal(match[1]) and _TAKES_USER_AND_PASSWORD.search(_command_before(match)):
                yield match.span(1)
    for literal, pattern in _FORMS:
        if literal in low:
            spans = map(_value, pattern.finditer(text))
            yield from (span for span in spans if is_literal(text[slice(*span)]))


def _is_password_option(match: re.Match[str]) -> bool:
    value, command = match[match.lastindex or 0], _command_before(match)
    option = match["option"].strip() + ("" if match["gap"] else "+")
    # The last program named owns the option: in `sshpass -p X ssh -p 22`, the second is a port.
    programs = [word for word in _PROGRAM.findall(command) if word in _OPTIONS or word == "ssh"]
    if programs:
        return option in _OPTIONS.get(programs[-1], ()) and is_literal(value)
    if option != "-p" or _PORT.fullmatch(value) or not _USER_OPTION.search(command):
        return False
    return is_literal(value) if " login" in command else look(value) >= Look.ODD


def _command_before(match: re.Match[str]) -> str:
    return _COMMAND_END.split(match.string[max(0, match.start() - _LONGEST_COMMAND) : match.start()])[-1]


def _value(match: re.Match[str]) -> Span:
    return match.span(match.lastindex or 0)
