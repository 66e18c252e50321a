"""The status, in Prometheus's text format."""

from collections.abc import Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from factbus.operations import SpaceStatus

_PER_STAGE = {
    "lag": ("stage_lag", "Entries that wait to be read"),
    "pending": ("stage_pending", "Entries being worked on"),
    "oldest_age": ("stage_oldest_age_seconds", "Age of the oldest unfinished entry"),
    "consumers": ("stage_consumers", "Live consumers"),
}


class _Status(Collector):
    def __init__(self, status: SpaceStatus, feeds: int) -> None:
        self._status = status
        self._feeds = feeds

    def collect(self) -> Iterator[Metric]:
        status = self._status
        for field, (name, meaning) in _PER_STAGE.items():
            per_stage = GaugeMetricFamily(f"factbus_{name}", meaning, labels=["stage"])
            for stage in status.stages:
                per_stage.add_metric([stage.name], getattr(stage, field))
            yield per_stage
        facts = GaugeMetricFamily("factbus_facts", "Current facts", labels=["space", "tier"])
        for tier, count in status.tiers.items():
            facts.add_metric([status.space, tier], count)
        yield facts
        for family, name, meaning, value in (
            (GaugeMetricFamily, "backlog", "Messages accepted and not yet settled", status.backlog),
            (GaugeMetricFamily, "dead_letters", "Entries that a worker gave up on", status.dead_letters),
            (GaugeMetricFamily, "failed_messages", "Messages that wait for a replay", status.failed),
            (CounterMetricFamily, "changes", "Entries written to the change log", status.changes),
            (CounterMetricFamily, "model_calls", "Answered model calls", status.model.calls),
            (CounterMetricFamily, "model_prompt_tokens", "Prompt tokens", status.model.prompt_tokens),
            (
                CounterMetricFamily,
                "model_completion_tokens",
                "Completion tokens",
                status.model.completion_tokens,
            ),
        ):
            per_space = family(f"factbus_{name}", meaning, labels=["space"])
            per_space.add_metric([status.space], value)
            yield per_space
        yield GaugeMetricFamily("factbus_open_feeds", "Feeds open on this gateway", self._feeds)


def render(status: SpaceStatus, feeds: int) -> bytes:
    return generate_latest(_Status(status, feeds))
