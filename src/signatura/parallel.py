"""Spreads independent tasks over processes, without changing any result."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], *, jobs: int | None, title: str
) -> list[Result]:
    """`work` of each task, in order, with a progress bar. `jobs=None` uses every core."""
    workers = max(1, min(jobs or cpu_count(), len(tasks)))
    # Threaded linear algebra sums in another order, so each task gets one thread however it is run.
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(workers, return_as="generator")(delayed(work)(task) for task in tasks)
        return list(_with_progress(results, len(tasks), title))


def _with_progress(results: Iterable[Result], total: int, title: str) -> Iterable[Result]:
    hidden = total < 2 or sys.stderr is None or not sys.stderr.isatty()
    return track(results, title, total=total, console=Console(stderr=True), disable=hidden)
