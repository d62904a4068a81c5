"""Reads a job's steps, and the time that each has left, from the log of `signatura.parallel`."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

GRACE = 30
"""Seconds by which a step may overrun before its estimate is withdrawn."""


@dataclass
class JobStep:
    title: str
    total: int
    is_part: bool
    """Whether it lies within a task of another step, as the epochs lie within a fit."""
    times: dict[int, float] = field(default_factory=dict)
    """When each number of tasks was done."""
    seconds_left: float | None = None

    @property
    def done(self) -> int:
        return max(self.times)

    def estimate(self, now: float) -> float | None:
        """Returns the seconds left, at the pace of the later tasks: early ones may be cached."""
        done, half = self.done, sorted(self.times)[(len(self.times) - 1) // 2]
        # A process's first task also loads libraries and compiles kernels.
        if done in (half, self.total) or not (half or self.is_part):
            return None
        pace = (self.times[done] - self.times[half]) / (done - half)
        left = pace * (self.total - done) - (now - self.times[done])
        return max(left, 0) if left > -GRACE else None


def read_steps(log: str, now: float) -> list[JobStep]:
    """The latest step of each title and the parts under way, in the order in which they began."""
    begun: dict[tuple[str, int | None], JobStep] = {}
    for line in log.splitlines():
        with suppress(ValueError, KeyError):  # Workers write side by side, and may be midway.
            title, done, total, at, process = json.loads(line)
            if not done:
                begun.pop((title, process), None)
                begun[title, process] = JobStep(title, total, is_part=process is not None)
            begun[title, process].times[done] = at
    steps = [step for step in begun.values() if step.done < step.total or not step.is_part]
    for step in steps:
        step.seconds_left = step.estimate(now)
    # Quick first tasks promise too much: no step ends before one that it has set going.
    for place, step in enumerate(steps):
        later = (each.seconds_left or 0 for each in steps[place + 1 :])
        if step.seconds_left is not None and step.seconds_left + GRACE < max(later, default=0):
            step.seconds_left = None
    return steps
