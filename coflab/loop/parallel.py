"""Running independent tasks here or on a Dask cluster, with the same results either way."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from coflab.errors import LabError

Result = TypeVar("Result")
CONNECT_SECONDS = 10
REPLACEMENT_SECONDS = 120  # For a new worker to join, once there is none.


def run_all(
    work: Callable[[Any, Any], Result], shared: object, tasks: Iterable[Any], scheduler: str | None
) -> Iterator[tuple[int, Result]]:
    """Yield each task's index and `work(shared, task)`, in the order in which they finish."""
    if scheduler is None:
        for index, task in enumerate(tasks):
            yield index, work(shared, task)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        fix = 'Leave out $scheduler, or in the coflab folder run: pip install ".[dask]"'
        raise LabError("A cluster needs Dask.", fix) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LabError(f"No Dask scheduler answers at {scheduler} ({error}).", "Check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            # A task, and not scattered data, so that the scheduler can make it again if its worker is lost.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                remote = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
            futures = {client.submit(work, remote, task, pure=False): i for i, task in enumerate(tasks)}
            while futures:
                for future in _next_finished(client, list(futures)):
                    yield futures.pop(future), future.result()
        except (OSError, ImportError, KilledWorker, CancelledError) as error:
            raise LabError(
                f"The cluster at {scheduler} failed ({error}).",
                "Check that it has workers, each with this version of coflab installed.",
            ) from None


def _next_finished(client: Any, futures: list[Any]) -> set[Any]:
    """Wait for some of the futures. Dask itself would wait for ever once the last worker has gone."""
    from distributed import wait

    with client.as_current():
        while True:
            try:
                return set(wait(futures, CONNECT_SECONDS, "FIRST_COMPLETED").done)
            except TimeoutError:
                client.wait_for_workers(1, timeout=REPLACEMENT_SECONDS)
