"""An agent's own profile."""

import msgspec
from litestar import get, patch

from factbus import _wire as wire
from factbus.errors import Conflict
from factbus.models import (
    Profile,
    ProfileUpdate,
)
from gateway.auth import place_for
from gateway.http import FOR_AGENTS, Call
from gateway.write_masking import mask_write
from storage import agents


@get("/v1/profile", **FOR_AGENTS)
async def profile(request: Call) -> Profile:
    """The calling agent's display name and profile."""
    return (await agents.profiles(request.space, request.caller.agent))[0]


@patch("/v1/profile", **FOR_AGENTS)
async def update_profile(request: Call, data: ProfileUpdate) -> Profile:
    """Change the calling agent's display name, or replace its profile."""
    # A profile speaks for the agent at every place.
    place_for(request.caller, None, shared=True)
    if data.profile is not msgspec.UNSET:
        wire.check_value(data.profile, "profile")
    warning = await mask_write(data)
    updated = await agents.update(request.space, request.caller.agent, data)
    if updated is None:
        raise Conflict("`if_version` is not the profile's current version")
    return msgspec.structs.replace(updated, warning=warning)


ROUTES = [profile, update_profile]
