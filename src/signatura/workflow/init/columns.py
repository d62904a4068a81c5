"""Proposes each column's part in a study, from its name and its values."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from signatura.cohort.cohort import Cohort
from signatura.cohort.grids import read_grids
from signatura.cohort.load import load_cohort
from signatura.cohort.sheets import read_sheet
from signatura.cohort.text import Headers, fold
from signatura.problems import Findings, InputError, listing
from signatura.study.cohort import CohortSpec

MOST_LEVELS = 12


def names(alternatives: str) -> re.Pattern[str]:
    """Finds any of these as whole `words`."""
    return re.compile(rf"\b(?:{alternatives})\b")


ID = names(
    r"id|pid|case|patient|subject|sample|accession|mrn|(number|no|nr)$|\w*(编号|住院号|序号)"
)
PATIENT = re.compile(r"(patient|subject)( (id|no|nr|number))?|pid|mrn")
CENTRE = names(r"hospital|cent(re|er)|institution|affiliation|医院|中心")
SPACING = names(r"pixel\w*|spacing")
YARDSTICK = re.compile(r"((r|nccn|aa) ?)?(fl|m)?ipi( score)?|(bi|ti) ?rads")
DESCRIPTOR = names(
    r"shape|margins?|boundary|\w*echo\w*|hilum|\w*calcif\w*|halo|posterior|flow|vascular\w*"
    r"|diameter|composition|location"
)
DEATH = names(r"os|survival|death|died|dead|deceased|vital|\w*(死亡|生存)\w*")
RELAPSE = names(r"[pder]fs|ttp|progress\w*|relaps\w*|recur\w*|\w*(进展|复发)\w*")
STATUS = names(r"status$|events?|censor\w*|outcome|\w*(状态|结局)")
NO_STATUS = names(r"smok\w*|mutation|translocation|performance|marital|menopaus\w*|ecog|er|pr|her")
TIME = names(r"time|fu|follow ?up|duration|days?|weeks?|months?|years?|\w*(时间|随访)\w*")
NO_TIME = names(r"age|pack|smok\w*|birth|injection|scan|mri?|pet|ct|of diagnosis")
LABEL = names(
    r"pathology|malignan\w*|benign|classification|^class$|label|^diagnosis$|response|refractory"
    r"|mets|metastas\w*|\w*(病理|良恶)\w*"
)
VERDICT = names(f"{LABEL.pattern}|verification|interpretation")


def words(text: str) -> str:
    """`PFS.time`, `pfs_time` and `PfsTime` are all `pfs time`."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))


def with_tab(sheet: Path) -> Path:
    """Of a workbook's several tabs, the one with the most rows."""
    grids = read_grids(sheet)
    return sheet.with_name(max(grids, key=lambda g: len(g.rows)).name) if len(grids) > 1 else sheet


def read_cohort(sheets: Sequence[Path]) -> Cohort:
    """Joined on the column that looks most like an ID."""
    first, *others = (read_sheet(sheet) for sheet in sheets)
    shared = [
        name for name in first.columns if all(Headers(each.columns).named(name) for each in others)
    ]

    def promise(name: str) -> tuple[bool, bool]:
        distinct = first[name].nunique()
        named = bool(ID.search(words(name))) and distinct > len(first) / 10
        return named, distinct == len(first)

    # Measurements are all different too, but have decimals.
    whole = [name for name in shared if not first[name].str.fullmatch(r"-?\d*[.,]\d*[1-9]").any()]
    key = max(whole, key=promise, default=None)
    if key is None or not any(promise(key)):
        raise InputError(
            f"{listing(sheet.name for sheet in sheets)}: no column identifies the rows. Give each "
            "sheet a column `ID`."
        )
    spec = CohortSpec(sheet=tuple(str(sheet.absolute()) for sheet in sheets), id=key)
    return load_cohort(spec, {}, Path(), Findings())


def is_status(name: str) -> bool:
    said = words(name)
    telling = STATUS.search(said) or DEATH.search(said) or RELAPSE.search(said)
    return bool(telling and not NO_STATUS.search(said))


def is_time(name: str) -> bool:
    said = words(name)
    telling = TIME.search(said) or DEATH.search(said) or RELAPSE.search(said)
    return bool(telling and not NO_TIME.search(said))


@dataclass
class Roles:
    patient: str | None = None
    centre: str | None = None
    predictors: list[str] = field(default_factory=list)
    yardsticks: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """By the reason."""


def roles_of(cohort: Cohort, outcomes: Mapping[str, Any], of_files: Collection[str]) -> Roles:
    roles, rows = Roles(), len(cohort.ids)
    if max(Counter(cohort.ids).values()) > 1:
        roles.patient = cohort.spec.id
    in_outcomes = [value for outcome in outcomes.values() for value in outcome.values()]
    for name, column in cohort.columns.items():
        said, values = words(name), cohort.table[name].dropna()
        levels, reason = values.nunique(), None
        if name == cohort.spec.id:
            continue
        if PATIENT.fullmatch(said) and rows / 10 < levels < rows == len(values):
            roles.patient = name
        elif name in of_files or (ID.search(said) and levels > len(values) / 2):
            reason = "IDs and file names"
        elif column.kind == "date":
            reason = "dates"
        elif name in in_outcomes or is_status(name) or is_time(name) or VERDICT.search(said):
            reason = "outcomes, or named like one"
        elif CENTRE.search(said) and 1 < levels <= MOST_LEVELS and not roles.centre:
            roles.centre = name
        elif SPACING.search(said) or {"test", "train", "training"} & set(map(str, values)):
            reason = "technical"
        elif YARDSTICK.fullmatch(said) and cohort.cells[name][values.index].str.match(r"\d").all():
            roles.yardsticks += [name] * (levels > 1)
        elif levels < 2 or len(values) < rows / 2:
            reason = "constant, or mostly missing"
        elif column.kind == "category" and levels > MOST_LEVELS:
            reason = f"over {MOST_LEVELS} different texts"
        else:
            roles.predictors.append(name)
        if reason:
            roles.left_out.setdefault(reason, []).append(name)
    return roles
