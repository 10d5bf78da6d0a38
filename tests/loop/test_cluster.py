"""A Dask cluster that loses workers."""

import time

import pytest
from distributed import Client, LocalCluster, Worker

from coflab.errors import LabError
from coflab.loop import parallel


@pytest.fixture
def workers():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=1, protocol="tcp", **options) as running:
        yield running


def slow_product(shared, task):
    time.sleep(0.1)
    return shared["factor"] * task


async def start_worker(address):
    return await Worker(address, host="127.0.0.1", nthreads=1, dashboard_address=None)


def lose_the_first(workers):
    """As in a crash, the worker hands none of its data on."""
    workers.sync(workers.workers[0].close, executor_wait=False)


def test_another_worker_finishes_though_it_never_had_the_shared_data(workers):
    results = parallel.run_all(slow_product, {"factor": 3}, range(12), workers.scheduler_address)
    first = next(results)
    lose_the_first(workers)
    with Client(workers) as client:
        spare = client.sync(start_worker, workers.scheduler_address)
        assert sorted([first, *results]) == [(task, 3 * task) for task in range(12)]
        client.sync(spare.close)


def test_losing_every_worker_is_a_refusal(workers, monkeypatch):
    results = parallel.run_all(slow_product, {"factor": 3}, range(12), workers.scheduler_address)
    next(results)
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    monkeypatch.setattr(parallel, "REPLACEMENT_SECONDS", 0.2)
    lose_the_first(workers)
    with pytest.raises(LabError, match="failed"):
        list(results)
