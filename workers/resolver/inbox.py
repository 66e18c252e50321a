"""The `send` command."""

from difflib import get_close_matches

from factbus.errors import NotFound
from factbus.models import InboxMessage
from factbus.tools import Send, Sent
from memory.audiences import agent_key
from memory.records import InboxEntry
from storage import agents, inbox
from workers.resolver.call import Call


async def send(call: Call, write: Send) -> Sent:
    transaction, sender = call.work.transaction, call.command.agent
    known = await agents.names(transaction)
    if write.recipient and write.recipient not in known:
        by_case = {name.casefold(): name for name in known}
        near = [by_case[name] for name in get_close_matches(write.recipient.casefold(), by_case, 5, 0.5)]
        hint = f"; near names: {', '.join(near)}" if near else ""
        raise NotFound(f"`recipient` is no agent of this space{hint}")
    recipients = [write.recipient] if write.recipient else [name for name in known if name != sender]
    message = InboxMessage(call.new_id("send"), sender, write.message, transaction.now())
    await inbox.add(
        transaction, (InboxEntry(recipient, message, call.erasure_keys) for recipient in recipients)
    )
    call.work.log.add(
        "inbox", [agent_key(name) for name in recipients], erasure_keys=call.erasure_keys, message=message
    )
    return Sent(message.id)
