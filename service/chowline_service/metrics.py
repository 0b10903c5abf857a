"""Prometheus metrics. Requests are this replica's own; the queue's and the jobs' figures are the whole service's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from chowline_schemas.jobs import Ending
from chowline_schemas.models import ModelRecord
from chowline_service.served import Tally
from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import UnavailableError
from chowline_workers.queue import DURATION_BUCKETS

_REQUEST_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)
_ROW_COUNTERS = {
    "chowline_predictions": "Rows predicted.",
    "chowline_predictions_out_of_range": "Rows with a number far outside the training table's.",
    "chowline_predictions_unseen_level": "Rows with a level that the training table lacks.",
}


class PrometheusMetrics:
    def __init__(self, dispatch: Dispatch) -> None:
        self._registry = own = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # then counters are in files, which hold every process's
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(_JobCollector(dispatch))
        ProcessCollector(registry=own)
        self._rows = [Counter(*about, ["model", "version"], registry=own) for about in _ROW_COUNTERS.items()]
        requests = Counter("chowline_http_requests", "Requests answered.", ["method", "route", "status"], registry=own)
        durations = Histogram(
            "chowline_http_request_duration_seconds",
            "Time to answer a request.",
            ["method", "route"],
            buckets=_REQUEST_BUCKETS,
            registry=own,
        )
        self._requests, self._durations = cache(requests.labels), cache(durations.labels)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._durations(method, route).observe(seconds)

    def tally_for(self, record: ModelRecord) -> Tally:
        return _Counters([counter.labels(record.name, record.version) for counter in self._rows])

    def render(self) -> bytes:
        return generate_latest(self._registry)


class _Counters(Tally):
    def __init__(self, counters: list[Counter]) -> None:
        self._counters = counters

    def add(self, rows: int, out_of_range: int, unseen_level: int) -> None:
        for counter, count in zip(self._counters, (rows, out_of_range, unseen_level), strict=True):
            if count:
                counter.inc(count)


class _JobCollector(Collector):
    def __init__(self, dispatch: Dispatch) -> None:
        self._jobs, self._queue = dispatch.catalog.jobs, dispatch.queue

    def collect(self) -> Iterator[Metric]:
        with suppress(UnavailableError):
            open_ids = self._jobs.open_ids()
            running = len(self._queue.leases(open_ids))
            yield GaugeMetricFamily("chowline_queue_depth", "Jobs waiting for a worker.", len(open_ids) - running)
            yield GaugeMetricFamily("chowline_jobs_running", "Jobs that a worker holds.", running)
        try:
            workers = len(self._queue.census().workers)
        except UnavailableError:
            yield GaugeMetricFamily("chowline_redis_up", "Whether Redis answers.", 0)
            return
        yield GaugeMetricFamily("chowline_redis_up", "Whether Redis answers.", 1)
        yield GaugeMetricFamily("chowline_workers", "Workers heard from lately.", workers)

        counters = self._queue.counters()
        endings = CounterMetricFamily("chowline_jobs", "Jobs that have ended.", labels=["status"])
        for status in get_args(Ending):
            endings.add_metric([status], counters.get(status, 0))
        yield endings
        yield HistogramMetricFamily(
            "chowline_job_duration_seconds",
            "Time from a job's last start to its end.",
            buckets=[
                (str(float(bound)).replace("inf", "+Inf"), counters.get(f"within {bound}", 0))
                for bound in DURATION_BUCKETS
            ],
            sum_value=counters.get("seconds", 0),
        )
