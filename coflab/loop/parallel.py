"""Running independent tasks here, on another core or on a Dask cluster, with the same results each way."""

import pickle
import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from coflab.errors import LabError

Result = TypeVar("Result")
Start = Callable[[Callable[[], Any]], Callable[[], Any]]  # From a task to a function that waits for it.
CONNECT_SECONDS = 10
REPLACEMENT_SECONDS = 120  # For a new worker to join, once there is none.
IDLE_SECONDS = 120  # After which a worker leaves, so that one whose command was killed does not stay.


@contextmanager
def second_core(*, wanted: bool) -> Iterator[Start]:
    """Yield a function that starts a task in a worker process, and returns a way to wait for it.

    Tasks run in turn. If no worker is `wanted`, or there is one core, a task runs here when it is waited for.
    """
    from joblib import effective_n_jobs
    from joblib.externals.loky import ProcessPoolExecutor
    from threadpoolctl import threadpool_limits

    if not wanted or effective_n_jobs(-1) < 2:
        yield lambda task: task
        return
    worker = ProcessPoolExecutor(
        1, timeout=IDLE_SECONDS, initializer=_start_worker, env={"OMP_NUM_THREADS": "1"}
    )
    try:
        with threadpool_limits(1):  # NumPy's idle threads would spin on the worker's core.
            # Pickled at once, since the caller goes on using what the task holds.
            yield lambda task: worker.submit(_run, pickle.dumps(task)).result
    finally:
        worker.shutdown(wait=False)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command to answer.


def _run(task: bytes) -> Any:
    return pickle.loads(task)()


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
