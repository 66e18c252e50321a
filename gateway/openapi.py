"""What Litestar cannot see for itself: our limits, query strings and errors."""

from dataclasses import dataclass
from typing import Any

import msgspec
from litestar import Request
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, Operation, Parameter, SecurityScheme

from factbus.errors import ERRORS
from factbus.models import ErrorReply

_SCHEMAS = "#/components/schemas/"


class _Exact(JsonRenderPlugin):
    """Litestar drops some of a request's limits, so their schemas are taken from the decoder itself."""

    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        handlers = [
            (route.path_format, handler)
            for route in request.app.routes
            for handler in getattr(route, "route_handlers", ())
        ]
        bodies = [handler.parsed_fn_signature.parameters.get("data") for _, handler in handlers]
        lists = {path: handler.opt["body"] for path, handler in handlers if "body" in handler.opt}
        shapes = [*lists.values(), *(body.annotation for body in bodies if body)]
        schemas, exact = msgspec.json.schema_components(shapes, ref_template=_SCHEMAS + "{name}")
        openapi_schema["components"]["schemas"] |= exact
        for path, schema in zip(lists, schemas, strict=False):
            openapi_schema["paths"][path]["post"]["requestBody"] = {
                "content": {"application/json": {"schema": schema}}
            }
        optional = [
            {"$ref": f"{_SCHEMAS}{name}"} for name, schema in exact.items() if not schema.get("required")
        ]
        for path in openapi_schema["paths"].values():
            for body in (
                operation["requestBody"] for operation in path.values() if "requestBody" in operation
            ):
                body["required"] = body["content"]["application/json"]["schema"] not in optional
        return super().render(request, openapi_schema)


CONFIG = OpenAPIConfig(
    title="Factbus",
    version="1",
    path="/openapi.json",
    render_plugins=[_Exact(path="/")],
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
