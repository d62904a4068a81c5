"""The two outcome types. All that differs between survival and a label lives here."""

from signatura.outcomes.base import Outcome
from signatura.outcomes.binary import Binary
from signatura.outcomes.event_by import EventBy
from signatura.outcomes.survival import Survival

__all__ = ["Binary", "EventBy", "Outcome", "Survival"]
