"""Running independent tasks here, or on a Dask cluster, with the same results either way."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from coflab.errors import LabError

Result = TypeVar("Result")
CONNECT_SECONDS = 10


def run_all(
    work: Callable[[Any, Any], Result], shared: object, tasks: Iterable[Any], scheduler: str | None
) -> Iterator[tuple[int, Result]]:
    """`work(shared, task)` for each task, with the task's index, in the order they finish."""
    if scheduler is None:
        for index, task in enumerate(tasks):
            yield index, work(shared, task)
        return
    try:
        from distributed import Client, KilledWorker, as_completed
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
            (remote,) = client.scatter([shared], hash=False)
            futures = {client.submit(work, remote, task, pure=False): i for i, task in enumerate(tasks)}
            for future in as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (OSError, ImportError, KilledWorker) as error:
            raise LabError(
                f"The cluster at {scheduler} failed ({error}).",
                "Check that it has workers, each with this version of coflab installed.",
            ) from None
