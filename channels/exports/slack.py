"""Slack's workspace export: lists of conversations, and a folder of day files for each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec import Struct

from channels.exports.chats import Chat, Import
from channels.exports.files import File
from channels.slack import Post, read_post
from factbus._wire import decode
from factbus.errors import FactbusError, Invalid, TooLarge
from factbus.models import Id, Message

T = TypeVar("T")

MAX_FILE = 256 * 2**20
LISTS = ("channels.json", "groups.json", "mpims.json", "dms.json")

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")


class Conversation(Struct):
    id: Id
    name: str | None = None
    members: list[Id] | None = None


class User(Struct):
    id: str
    name: str | None = None
    real_name: str | None = None
    is_bot: bool = False


def holds_export(files: list[File]) -> bool:
    return any(file.path.name in LISTS or _DAY.fullmatch(file.path.name) for file in files)


def read(files: list[File], job: Import) -> Iterator[Message]:
    if job.group:
        raise Invalid("a Slack export names its own channels, so --group does not apply")
    days: dict[PurePosixPath, list[File]] = defaultdict(list)
    for file in files:
        if _DAY.fullmatch(file.path.name):
            days[file.path.parent].append(file)
    lists = [file for file in files if file.path.name in LISTS]
    if not lists or not days:
        raise Invalid("it is only part of a Slack export; give the .zip, or the folder with channels.json")

    people = (file for file in files if file.path.name in ("users.json", "org_users.json"))
    users = [user for file in people for user in _load(file, list[User])]
    names = {user.id: user.real_name or user.name or user.id for user in users}
    bots = {user.id for user in users if user.is_bot}
    chats = {}
    for file in lists:
        for one in _load(file, list[Conversation]):
            speakers = {member: names.get(member, member) for member in one.members or []}
            chat = Chat(one.id, speakers, direct=file.path.name == "dms.json")
            chats[file.path.parent / (one.name or one.id)] = chat
            names[one.id] = one.name or one.id

    for folder, day_files in days.items():
        if folder in chats:
            yield from job.place(chats[folder], _messages(day_files, bots, names))
        else:
            job.note(f"{folder} is left out: no list such as channels.json says which conversation it is.")


def _messages(files: list[File], bots: set[str], names: dict[str, str]) -> Iterator[Message]:
    for file in files:
        for number, post in enumerate(_load(file, list[Post]), 1):
            try:
                yield from read_post(post, None, bots, names)
            except Invalid as error:
                raise Invalid(f"{file.path}, message {number}: {error}") from None


def _load(file: File, shape: type[T]) -> T:
    with file.open() as stream:
        raw = stream.read(MAX_FILE + 1)
    if len(raw) > MAX_FILE:
        raise TooLarge(f"{file.path} is larger than {MAX_FILE >> 20} MB")
    try:
        return decode(raw, shape)
    except FactbusError as error:
        raise Invalid(f"{file.path}: {error}") from None
