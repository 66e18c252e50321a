"""What Litestar cannot see for itself: our query strings and our errors."""

from dataclasses import dataclass
from typing import Any

import msgspec
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, Operation, Parameter, SecurityScheme

from factbus.errors import ERRORS
from factbus.models import ErrorReply

CONFIG = OpenAPIConfig(
    title="Factbus",
    version="1",
    path="/",
    render_plugins=[JsonRenderPlugin()],
    use_handler_docstrings=True,
    components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
)

GUARDED: dict[str, Any] = {
    "security": [{"token": []}],
    "responses": {
        error.status: ResponseSpec(ErrorReply, generate_examples=False, description=error.__doc__ or "")
        for error in ERRORS.values()
    },
}


def with_query(shape: type[msgspec.Struct]) -> type[Operation]:
    """An operation whose query parameters are the fields of `shape`."""
    properties = msgspec.json.schema(shape)["$defs"][shape.__name__]["properties"]

    @dataclass
    class WithQuery(Operation):
        def __post_init__(self) -> None:
            # A query string has no null.
            schemas = {name: [*schema.get("anyOf", ()), schema] for name, schema in properties.items()}
            self.parameters = [
                *(self.parameters or ()),
                *(
                    Parameter(name, "query", next(one for one in options if one != {"type": "null"}))
                    for name, options in schemas.items()
                ),
            ]

    return WithQuery
