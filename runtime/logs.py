"""Logging. A line holds ids and counts, and never what anyone said."""

import traceback
from collections import defaultdict
from collections.abc import Iterable

import structlog

log = structlog.get_logger()


def configure() -> None:
    structlog.configure(
        processors=[
            structlog.processors.TimeStamper(fmt="iso", key="at"),
            structlog.processors.add_log_level,
            structlog.processors.LogfmtRenderer(key_order=["at", "level", "event"]),
        ],
        logger_factory=structlog.WriteLoggerFactory(),
        cache_logger_on_first_use=True,
    )


def describe(error: BaseException) -> dict[str, str]:
    """An error's type and where it arose. Its message is left out, since it may quote a person's text."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    where = " > ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames)
    return {"error": type(error).__name__, "where": where}


def trace(event: str, space: str, results: Iterable[tuple[str, str]]) -> None:
    """Log what became of a batch of messages: one line for each status, with the receipts' ids."""
    by_status = defaultdict(list)
    for status, receipt in results:
        by_status[status].append(receipt)
    for status, receipts in by_status.items():
        log.info(event, space=space, status=status, receipts=",".join(receipts))
