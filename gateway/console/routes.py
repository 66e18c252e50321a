"""The page, which holds no data and needs no token, and its reads, none of which counts as using a fact."""

from pathlib import Path

from litestar import Response, get
from msgspec import Struct

from factbus.errors import NotFound
from gateway.console.edges import Graph, GraphQuery, graph
from gateway.console.history import FactHistory, history
from gateway.console.search import FactSearch, FoundFacts, search
from gateway.http import FOR_ADMINS, Call
from gateway.openapi import with_query

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = {
    path.name: (path.read_bytes(), MEDIA_TYPES[path.suffix])
    for path in Path(__file__).with_name("static").iterdir()
    if path.suffix in MEDIA_TYPES
}
HEADERS = {
    # Trusted types make the browser refuse any string that is assigned as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Identity(Struct):
    space: str
    agent: str


def _file(name: str) -> Response[bytes]:
    if name not in FILES:
        raise NotFound("the console has no such file")
    content, media_type = FILES[name]
    return Response(content, media_type=media_type, headers=HEADERS)


@get("/", include_in_schema=False)
async def page() -> Response[bytes]:
    return _file("index.html")


@get("/console/{name:str}", include_in_schema=False)
async def static_file(name: str) -> Response[bytes]:
    return _file(name)


@get("/v1/console/identity", **FOR_ADMINS)
async def console_identity(request: Call) -> Identity:
    """Whose admin token this is."""
    return Identity(request.caller.space, request.caller.agent)


@get("/v1/console/facts", operation_class=with_query(FactSearch), **FOR_ADMINS)
async def console_facts(request: Call) -> FoundFacts:
    """The facts of every audience that hold all the words of `query`."""
    return await search(request.space, request.query(FactSearch))


@get("/v1/console/facts/{id:str}", **FOR_ADMINS)
async def console_fact(request: Call, id: str) -> FactHistory:
    """A current fact of any audience, with its versions and the messages behind them."""
    return await history(request.space, id)


@get("/v1/console/graph", operation_class=with_query(GraphQuery), **FOR_ADMINS)
async def console_graph(request: Call) -> Graph:
    """Up to 300 edges of every audience; with `name`, those that touch it."""
    return await graph(request.space, request.query(GraphQuery).name.strip())


ROUTES = [page, static_file, console_identity, console_facts, console_fact, console_graph]
