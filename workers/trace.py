"""The log lines that follow a message by its receipt's id."""

from collections import defaultdict
from collections.abc import Iterable

import structlog

log = structlog.get_logger()


def trace(event: str, space: str, results: Iterable[tuple[str, str]]) -> None:
    """One line for each status in a batch, so that a backlog costs few lines."""
    by_status = defaultdict(list)
    for status, receipt in results:
        by_status[status].append(receipt)
    for status, receipts in by_status.items():
        log.info(event, space=space, status=status, receipts=",".join(receipts))
