"""`factbus demo`: the main job, shown on a throwaway `up` and checked as it goes."""

import argparse
import textwrap
import time
from typing import TYPE_CHECKING

from cli.common import Commands, command
from factbus.errors import FactbusError
from factbus.models import Place

if TYPE_CHECKING:
    from factbus import Client
    from factbus._blocking import BlockingSubscription

WHATSAPP = Place("whatsapp", "15550100")
SLACK = Place("slack", "U024")
STRANGER = Place("slack", "U999")


def register(commands: Commands) -> None:
    command(commands, "demo", demo)


def demo(_: argparse.Namespace) -> None:
    """show the main job on a throwaway Factbus"""
    from cli.local.throwaway import throwaway
    from factbus import Client

    print("Starting Postgres, Redis and the workers (the first run downloads them)...", flush=True)
    # The built-in extractor, so that the demo costs nothing and sends nothing anywhere.
    with throwaway({"FACTBUS_MODEL": ""}) as local, Client(local.url, local.token) as client:
        client.link(WHATSAPP.handle, SLACK.handle)
        print(
            f"{WHATSAPP.handle} and {SLACK.handle} are one person. An agent subscribes at their Slack chat."
        )
        with client.subscribe(SLACK) as updates:
            _known_everywhere(client, updates)
            _only_the_current_form(client, updates)
            _noise_reaches_nobody(client, updates)
        _what_bears_on_the_turn(client)
    print("\nAll of it happened. `factbus up` runs your own.")


def _known_everywhere(client: "Client", updates: "BlockingSubscription") -> None:
    print("\n1. Said on one channel, known on the other, and by nobody else")
    _say_and_hear(client, updates, "My meeting with Acme was moved to Thursday", WHATSAPP, "Thursday")
    _expect("Thursday" in _ask(client, "When is my Acme meeting?", SLACK), "the context says Thursday")
    _expect(_ask(client, "When is my Acme meeting?", STRANGER) == "", "another person learns nothing")


def _only_the_current_form(client: "Client", updates: "BlockingSubscription") -> None:
    print("\n2. Only the current form")
    _say_and_hear(client, updates, "Favorite color is blue", WHATSAPP, "blue")
    _say_and_hear(client, updates, "Favorite color is green", SLACK, "green")
    block = _ask(client, "What is my favorite color?", WHATSAPP)
    _expect("green" in block and "blue" not in block, "green has replaced blue")


def _noise_reaches_nobody(client: "Client", updates: "BlockingSubscription") -> None:
    print("\n3. Noise is dropped, and short facts are not")
    for text in ("lol", "ok", "👍"):
        print(f'  {WHATSAPP.handle} says "{text}"', end="")
        receipt = client.say(text, WHATSAPP, wait=True)
        print(f" -> {receipt.status} ({receipt.reason})")
        _expect(receipt.status == "noise", f"{text} is noise")
    # Updates come in order, so hearing this one next shows that the noise reached nobody.
    _say_and_hear(client, updates, "I'm allergic to peanuts", WHATSAPP, "peanuts")


def _what_bears_on_the_turn(client: "Client") -> None:
    print("\n4. What always matters comes unasked, and a plan comes by its date, with its follow-up")
    _expect("peanuts" in _ask(client, "Order me a pad thai", SLACK), "the allergy is in every context")
    for text in ("Booked a table at Orso for 6 tomorrow", "make that 8"):
        print(f'  {WHATSAPP.handle} says "{text}"')
        client.say(text, WHATSAPP, wait=True)
    block = _ask(client, "What do I have tomorrow?", SLACK)
    _expect("Orso" in block and "make that 8" in block, "tomorrow's booking comes with its correction")


def _say_and_hear(
    client: "Client", updates: "BlockingSubscription", text: str, place: Place, word: str
) -> None:
    print(f'  {place.handle} says "{text}"', flush=True)
    started = time.perf_counter()
    receipt = client.say(text, place)
    try:
        fact = updates.next(timeout=60).fact
    except TimeoutError:
        fact = None
    elapsed = (time.perf_counter() - started) * 1000
    if fact is None or word not in fact.text:
        raise FactbusError(f"the demo failed: {word!r} was not pushed ({client.receipt(receipt.id)})")
    version = f", version {fact.version}" if fact.supersedes else ""
    print(f"    pushed to Slack in {elapsed:.0f} ms: {fact.category} / {fact.key} = {fact.value}{version}")


def _ask(client: "Client", question: str, place: Place) -> str:
    block = client.context(question, place).text
    print(f'  {place.handle} asks "{question}"')
    print(textwrap.indent(block or "(an empty context)", "    "))
    return block


def _expect(happened: bool, what: str) -> None:
    if not happened:
        raise FactbusError(f"the demo failed: it should show that {what}")
