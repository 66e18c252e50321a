"""What a user of the client sees in their editor."""

import inspect
from typing import get_args, get_type_hints

import msgspec

import factbus

EXPORTED = {getattr(factbus, name) for name in factbus.__all__}
CLASSES = [factbus.Client, factbus.AsyncClient, factbus.Subscription, factbus.BlockingSubscription]
METHODS = {
    f"{owner.__name__}.{name}": member.fget if isinstance(member, property) else member
    for owner in CLASSES
    for name, member in vars(owner).items()
    if not name.startswith("_")
}


def our_types(hint):
    """The client's types in a hint, and in their fields."""
    inner = get_args(hint)
    if inspect.isclass(hint) and hint.__module__.startswith("factbus"):
        yield hint
        inner = get_type_hints(hint).values() if issubclass(hint, msgspec.Struct) else ()
    for one in inner:
        yield from our_types(one)


def test_every_type_that_a_method_returns_is_exported():
    returned = {one for method in METHODS.values() for one in our_types(get_type_hints(method)["return"])}
    assert {factbus.Receipt, factbus.StageStatus, factbus.Subscription} <= returned
    assert returned - EXPORTED == set()


def test_every_public_method_has_a_docstring():
    assert "Client.remember" in METHODS
    assert [name for name, method in METHODS.items() if not method.__doc__] == []


def test_the_blocking_client_has_every_method_of_the_async_one():
    blocking, awaited = ({name for name in vars(owner) if not name.startswith("_")} for owner in CLASSES[:2])
    assert blocking == awaited
