"""A channel adapter. Each line of standard input, such as `ada: I live in Oslo`, is a direct message."""

import sys

from factbus import Client, Message

with Client() as factbus:
    for line in sys.stdin:
        sender, _, text = line.partition(":")
        if text.strip():
            # A real adapter also passes the channel's own `id` and `at`, so that redeliveries are harmless.
            message = Message(channel="terminal", sender=sender.strip(), text=text.strip())
            [receipt] = factbus.publish(message, wait=True)
            print(receipt.status, receipt.reason or "", flush=True)
