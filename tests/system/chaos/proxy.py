"""A loopback TCP proxy whose connections can be cut."""

import asyncio
import itertools
from contextlib import suppress


class Proxy:
    """Each connection goes to the next of the loopback ports that `targets()` gives."""

    def __init__(self, targets):
        self._targets = targets
        self._turns = itertools.count()
        self._links = {}  # the writer toward a client -> the writer toward its server
        self._stranded = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        """End every connection at both ends."""
        for writer in [*self._links, *self._links.values(), *self._stranded]:
            writer.transport.abort()
        self._stranded.clear()

    def strand(self):
        """End every connection at the client's end alone: until `bury`, servers answer into the void."""
        self._stranded.update(self._links.values())
        for writer in list(self._links):
            writer.transport.abort()

    def bury(self):
        for writer in self._stranded:
            writer.transport.abort()
        self._stranded.clear()

    async def _serve(self, from_client, to_client):
        ports = self._targets()
        try:
            from_server, to_server = await asyncio.open_connection(
                "127.0.0.1", ports[next(self._turns) % len(ports)]
            )
        except OSError:
            to_client.transport.abort()
            return
        self._links[to_client] = to_server
        try:
            await asyncio.gather(self._pump(from_client, to_server), self._pump(from_server, to_client))
        except asyncio.CancelledError:
            pass  # asyncio logs a handler that ends cancelled
        finally:
            del self._links[to_client]

    async def _pump(self, reader, writer):
        with suppress(OSError):
            while (data := await reader.read(2**16)) and not writer.is_closing():
                writer.write(data)
                await writer.drain()
        if writer not in self._stranded:
            writer.close()
