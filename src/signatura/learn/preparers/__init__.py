"""What is done to features before selection, by its key under `prepare`, in this order."""

from signatura.learn.preparers.combat import Combat
from signatura.learn.preparers.impute import Impute
from signatura.learn.preparers.missing import MissingIndicators
from signatura.learn.steps import Preparer

PREPARERS: dict[str, type[Preparer]] = {
    "missing_indicators": MissingIndicators,
    "impute": Impute,
    "combat": Combat,
}
