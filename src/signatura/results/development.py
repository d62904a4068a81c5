"""What only the development of a model has: its methods, and what each signature learned."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Development:
    seed: int
