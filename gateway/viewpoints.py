"""Whose place is whose, remembered for as long as nobody in the space is linked or unlinked."""

from collections import OrderedDict

from factbus.models import Place
from memory.audiences import Viewpoint
from storage import handles
from storage.database import Database
from storage.tokens import Caller

MOST = 50_000


class Viewpoints:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: OrderedDict[tuple[str, int, Place | None], Viewpoint] = OrderedDict()

    async def of(self, caller: Caller, place: Place | None) -> Viewpoint:
        key = caller.space, caller.regrouped, place
        if (viewpoint := self._known.get(key)) is None:
            viewpoint = self._known[key] = await handles.viewpoint(self._database.space(caller.space), place)
            if len(self._known) > MOST:
                self._known.popitem(last=False)
        return viewpoint
