"""Every Redis key and channel that Factbus uses.

A work stream has one consumer group, and an entry is deleted as it is acknowledged. So these
streams hold unprocessed entries only, and are never trimmed.
"""

PREFIX = "factbus:"

INBOUND = PREFIX + "inbound"
CANDIDATES = PREFIX + "candidates"
CLAIMS = PREFIX + "claims"
COMMANDS = PREFIX + "commands"
ACCESS = PREFIX + "access"
DEAD = PREFIX + "dead"
FACTS = PREFIX + "facts"  # a copy of the newest changes in Postgres, so it may be trimmed

GROUPS = {
    INBOUND: "filter",
    CANDIDATES: "extract",
    CLAIMS: "resolve",
    COMMANDS: "resolve",
    ACCESS: "tiers",
    FACTS: "index",
}

BACKLOG = PREFIX + "backlog"  # hash: space -> messages accepted and not yet settled
PENDING = PREFIX + "pending"  # hash: space and receipt -> copies of that message on their way
BYTES = PREFIX + "bytes"  # hash: space or stream -> the size of what waits, or of what is new since a trim
COPY = PREFIX + "copy"  # stream: used within one script
PUBLISHED = PREFIX + "published"  # hash: space -> the last seq put on the facts stream
JOBS = PREFIX + "jobs"  # sorted set: jobs worker -> when its lease ends
RQ = PREFIX + "rq"  # the prefix of rq's own keys
JOB_QUEUE = "jobs"  # the name of the rq queue
QUEUED_JOBS = f"{RQ}:queue:{JOB_QUEUE}"  # rq's list of the jobs that wait
RUNNING_JOBS = f"{RQ}:wip:{JOB_QUEUE}"  # rq's sorted set of the jobs that run
EMBEDDING = PREFIX + "embedding"  # exists while an index worker can embed

SETTLED = PREFIX + "settled"  # channel: the receipts that have just settled
INDEXED = PREFIX + "indexed"  # channel: a space that has new vectors


def overflow(space: str) -> str:
    """Stream: the messages that wait for room in `inbound`."""
    return f"{PREFIX}overflow:{space}"


def lease(stream: str, consumer: str) -> str:
    """Exists while the consumer lives, and holds what it is waiting for."""
    return f"{PREFIX}lease:{stream.removeprefix(PREFIX)}:{consumer}"


def lock(name: str) -> str:
    return f"{PREFIX}lock:{name}"


def turn(space: str, chat: str) -> str:
    """The chat's last question or assistant turn, for a while."""
    return f"{PREFIX}turn:{space}:{chat}"


def asked(space: str, chat: str) -> str:
    """List: when a secret was asked for in the chat, and answered."""
    return f"{PREFIX}asked:{space}:{chat}"


def usage(space: str) -> str:
    """Hash: model calls and tokens."""
    return f"{PREFIX}usage:{space}"


def replies(gateway: str) -> str:
    """Channel: the replies to one gateway's commands."""
    return f"{PREFIX}replies:{gateway}"
