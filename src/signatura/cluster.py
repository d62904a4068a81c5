"""A Dask cluster as the joblib backend of `map_tasks`."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import ParallelBackendBase
from joblib.externals.loky import BrokenProcessPool
from threadpoolctl import threadpool_limits

from signatura import parallel
from signatura.cache import LIMIT, cache_folder, cache_limit, cached, code_version, keeping_nothing
from signatura.extras import require
from signatura.problems import InputError

_SECONDS_TO_WAIT = 600
"""How long to wait for the first worker, whose job may still be in a queue."""


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Sends the work of the functions that are called within the block to a Dask cluster.

    Args:
        address: The scheduler's address, such as `tcp://127.0.0.1:8786`, or the path of its
            scheduler file. With None, the work stays on this computer.

    Example:
        >>> import signatura
        >>> with signatura.on_cluster("scheduler.json"):
        ...     results = signatura.run("study.yaml")
    """
    if address is None:
        yield
        return
    require("distributed")
    import distributed

    named = {"scheduler_file" if Path(address).is_file() else "address": address}
    try:
        client = distributed.Client(**named, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
            "printed, or its scheduler file."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT)
        except TimeoutError:
            raise InputError(f"No worker has joined {address}. Start some.") from None
        cached("cluster", "probe", lambda: True)
        token = parallel.cluster.set(_Dask(client))
        try:
            yield
        finally:
            parallel.cluster.reset(token)


class _Dask(ParallelBackendBase):  # type: ignore[misc]
    """A joblib backend that sends each task to Dask together with its data.

    joblib's own Dask backend scatters the data, which is lost if the worker that holds it dies, and
    then waits for ever on that task.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs if n_jobs > 0 else max(len(self._client.nthreads()), 2)

    def submit(self, func: Callable[[], object], callback: Callable[[Any], None]) -> Any:
        import cloudpickle

        # As bytes, so that neither the scheduler nor a worker of another version unpacks it.
        task = cloudpickle.dumps(func), str(cache_folder()), cache_limit(), code_version()
        future = self._client.submit(_run_on_worker, *task, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        import distributed

        try:
            return future.result()
        except distributed.KilledWorker:
            raise BrokenProcessPool from None
        except (distributed.CancelledError, distributed.comm.core.CommClosedError):
            raise InputError("The cluster has gone. Run again: finished work is kept.") from None


def _run_on_worker(call: bytes, cache: str, limit: int, version: str) -> Any:
    import distributed

    os.environ["SIGNATURA_CACHE"] = cache
    os.environ[LIMIT] = str(limit / 1e9)
    worker = distributed.get_worker()
    with keeping_nothing():
        needs = {
            "the same versions of Signatura, Python and the libraries": code_version() == version,
            f"the cache in {cache}, on shared storage": cached("cluster", "probe", bool),
            # Matplotlib's settings and PyTorch's seed belong to the whole process.
            "one thread: start it with --nthreads 1": worker.state.nthreads == 1,
        }
    if unmet := [need for need, met in needs.items() if not met]:
        raise InputError(f"The worker {worker.address} needs {unmet[0]}.")
    work = pickle.loads(call)
    with threadpool_limits(1):
        return work()
