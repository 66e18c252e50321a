"""The tools as models see them: their names, flat schemas, and what a model may put in a call."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from factbus.errors import Invalid
from factbus.models import Audience, ContextRequest, Place, Placed
from factbus.tools import TOOLS, Write

PREFIX = "factbus_"
SHAPES: dict[str, type[Placed]] = {name: tool.arguments for name, tool in TOOLS.items()}
SHAPES["context"] = ContextRequest

# The host fills these in, or they mean nothing to a model.
_UNLISTED = {*Place.__struct_fields__, "request_id", "session", "source", "fresh", "at"}
# Gemini refuses a whole request for a keyword outside its subset, or for a property without one type.
_KEYWORDS = ("type", "enum", "minimum", "maximum", "items", "description")
_FREE_FORM = ("value", "message")

_SEEN_BY: dict[Audience | None, str] = {
    "fleet": "This changes the fleet's memory, which every agent can see, and everyone who talks to one.",
    "person": "This changes one person's private memory, which is seen only in their direct chats.",
    "group": "This changes one group's memory, which everyone in that group can see.",
    None: (
        "In a direct chat this changes that person's private memory, and in a group, the group's. "
        "With `shared`, it changes what every agent can see, and everyone who talks to one."
    ),
}
_SENT_TO = "The recipient can read it outside this chat, so leave out anything private."


class Definition(Struct):
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool


class Definitions(Struct):
    tools: list[Definition]


def definitions(audience: Audience | None) -> list[Definition]:
    """For a caller whose writes all go to `audience`; None for a host that names each call's place."""
    return [_definition(name, shape, audience) for name, shape in SHAPES.items()]


def from_model(name: str, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The tool that a model called, and its arguments, which cannot name a place."""
    tool = name.removeprefix(PREFIX)
    if tool not in SHAPES:
        raise Invalid(f"there is no such tool: use one of {', '.join(PREFIX + tool for tool in SHAPES)}")
    # Models write null for what they mean to leave out.
    fields = {field: value for field, value in arguments.items() if value is not None or field in _FREE_FORM}
    options = fields.get("options", {})
    if not isinstance(options, dict):
        raise Invalid("`options` must be an object")
    if named := {*fields, *options} & set(Place.__struct_fields__):
        raise Invalid(f"`{min(named)}` is not an argument of the tool: the place comes from the token")
    return tool, fields


def _definition(name: str, shape: type[Placed], audience: Audience | None) -> Definition:
    schema = msgspec.json.schema(shape)["$defs"][shape.__name__]
    unlisted = _UNLISTED | {"shared"} if audience else _UNLISTED
    properties = {field: _flat(one) for field, one in schema["properties"].items() if field not in unlisted}
    description = schema["description"]
    if issubclass(shape, Write):
        description += " " + (_SENT_TO if name == "send" else _SEEN_BY[audience])
    parameters = {"type": "object", "properties": properties}
    if schema["required"]:
        parameters["required"] = schema["required"]
    read_only = not issubclass(shape, Write) and "ack" not in properties
    return Definition(PREFIX + name, description, parameters, read_only)


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = next(
        (option for option in schema.get("anyOf", ()) if option != {"type": "null"}), {}
    )
    merged = given | schema
    if "type" not in merged:
        # Free-form JSON is offered as text, though the gateway still takes any.
        merged |= {"type": "string"} if "enum" in merged else {"type": "string", "description": "Plain text."}
    flat = {keyword: merged[keyword] for keyword in _KEYWORDS if keyword in merged}
    if "items" in flat:
        flat["items"] = _flat(flat["items"])
    if default := schema.get("default"):
        flat["description"] += f" By default, {default}."
    return flat
