"""What the names and the texts of a sheet's columns suggest."""

import re
from functools import lru_cache
from typing import Any

import pandas as pd

from signatura.cohort.names import CENSORING, any_of, words

MOST_STATES = 4
MOST_CLASSES = 12
EXCEL_DAYS = (32_874, 51_136)
"""Excel's day numbers for the years 1990 to 2040."""

ID = any_of(
    r"id|(p|pt|pat|patient|u?subj|subject|case)(id|num|no)\w{0,3}|case|patient|subject|sample"
    r"|accession|mrn|barcode|(number|no|nr)$|\w*(编号|[院案历]号|序号)"
)
ROW_NUMBER = re.compile(r"|column|x|v|unnamed|index|obs|row( ?(names?|number))?|序号")
PATIENT = re.compile(
    r"(patient|subject)( (id|no|nr|number|barcode))?|pid|mrn|usubjid|(住院|病案|患者编|病人编)号"
)
CENTRE = any_of(
    r"hospital|(?<!tumor )(?<!tumour )(?<!germinal )cent(re|er)|inst|institution|affiliation"
    r"|site ?id|source site|klinik|zentrum|医院|中心"
)
SPACING = any_of(r"pixel\w*|spacing")
TECHNICAL = any_of(
    r"consent\w*|batch|qc|freeze|redaction|^(param(cd|n)?|avalu|studyid|cohort)$"
    r"|^(?!.*\b(stage|grade|[tnm])\b).*(edition|version)|staging edition"
    r"|^(saf|itt|fas|pprot|rand|enrl|anl ?)fl$"
    r"|^(doctor|physician|surgeon|operator|sonographer|radiologist|reader)( name)?$|\w*医[生师]"
)
YARDSTICK = re.compile(r"((r|nccn|aa) ?)?(fl|m)?ipi( score)?|(bi|ti) ?rads|国际预后指数")
DESCRIPTOR = any_of(
    r"shape|margins?|boundary|\w*echo\w*|hilum|\w*calcif\w*|halo|posterior|flow|vascular\w*"
    r"|diameter|composition|location"
)

_TO_A_RELAPSE = r"[pderlmf]fs|(dm|[dlr]r|lrr|lp)fs|[pdr]fi|tt[pfr]"
ENDPOINT = any_of(rf"os|[dc]ss|{_TO_A_RELAPSE}")
SPELT_OUT = {
    "pfs": any_of(r"progression free(?! interval)|progressionsfrei\w*|无进展生存\w*"),
    "dfs": any_of(r"disease free(?! interval)|krankheitsfrei\w*|无[病瘤]生存\w*"),
    "efs": any_of(r"event free(?! interval)|ereignisfrei\w*|无事件生存\w*"),
    "lrfs": any_of(r"local (relapse|recurrence) free(?! interval)"),
    "drfs": any_of(r"distant (relapse|recurrence) free(?! interval)"),
    "rfs": any_of(r"(relapse|recurrence) free(?! interval)|rezidivfrei\w*|无复发生存\w*"),
    "dmfs": any_of(r"distant metastas[ie]s free(?! interval)|无远处转移生存\w*"),
    "mfs": any_of(r"metastas[ie]s free(?! interval)|metastasenfrei\w*|无转移生存\w*"),
    "dss": any_of(r"disease specific surv\w*"),
    "css": any_of(r"(cancer|cause) specific surv\w*"),
}
FREE_OF = any_of(r"free surv\w*|\w+freie[sn]? überleb\w*|\w*无\w+生存\w*")
"""A time that ends at something else than death, even if it is called a survival."""
NARROWED = any_of(
    r"specific|related|local|loco\w*|regional|distant|cns|invasive|i ?dfs|\w*spezifisch\w*"
    r"|brain|intracranial|biochemical|radiographic|other causes?"
    r"|(cancer|tumou?r|lymphoma|disease) (deaths?|mortality)|\w*(特异|相关|局部|远处)\w*"
    r"|(dead|died|death) (of|from|due to) (cancer|tumou?r|lymphoma|disease)"
)
METASTASIS = any_of(r"d?mfs|distant|\w*(metasta|转移)\w*")
LEGEND = re.compile(r"(?<![\d.])[01] ?[=:：]|[=:：] ?[01](?!\d)|(?<!\d)(0[^\d.]+1|1[^\d.]+0)(?!\d)")
_BRACKETS = re.compile(r"[(（\[]([^()（）\[\]]*)[)）\]]")
DEATH = any_of(
    r"os|[dc]ss|srv|surv|surviv\w+|deaths?|died|dead|deceased|alive|vital|mortality|dth\w*"
    r"|\w*(überleb|storben|todes(tag|datum|fall))\w*|tod|\w*(死亡|生存|存活)\w*"
)
RELAPSE = any_of(
    rf"{_TO_A_RELAPSE}|prog|progress\w*|^rel|relaps\w*|recur\w*|disease free"
    rf"|rec time|cens re[cl]|new tumou?r|^r r$|\w*(rezidiv|进展|复发)\w*|{FREE_OF.pattern}"
)
EVENT = any_of(rf"events?|outcome|fail(ed|ure)?$|^delta$|{CENSORING.pattern}|\w*结局")
STATUS = any_of(r"status$")
NO_STATUS = any_of(
    r"smok\w*|mutation|translocation|methylation|performance|marital|menopaus\w*|ecog|er|pr|her"
    r"|receptor|recp|hpv|hiv|ebv|hbv|msi|mmr|idh|mgmt|egfr|kras|braf|alk|margins?|nod(e|es|al)"
    r"|heart|renal|kidney|liver|respiratory|vital (capacity|signs?)|prealbumin"
    r"|\w*([月绝]经|婚姻|体[能力]|营养|受体|吸烟|突变|淋巴结$)\w*"
)
FOLLOW_UP = any_of(
    r"fu|fup|follow ?up|lenfol|tte|last (contact|visit|seen)|^(aval|ady|t? ?stop)$"
    r"|\w*(beobachtung|随访)\w*"
)
UNIT = any_of(r"days?|weeks?|months?|years?")
TIME = any_of(rf"time|duration|{UNIT.pattern}")
NO_TIME = any_of(
    r"age|alter|pack|smok\w*|birth|injection|scan|mri?|pet|ct|of diagnosis|^year$|pro time"
    r"|prothrombin|thromb\w+|\w*(凝血|年龄|吸烟|住院)\w*"
)
DATE = any_of(
    r"date|dt|^year$|(trt[se]|start|rand|a)dt|(dx|diag\w*|entry) years$|\w*(datum|日期|年份)"
)
VISIT = re.compile(r"a?visit\w*( \w+)?|(study )?(day|week|month)s?|time ?point|t?start")
INTERVAL = re.compile(r"(days|weeks|months) .*\b(to|between|from)\b.*|.* days to")
DIAGNOSIS = any_of(
    r"pathology|malignan\w*|benign|classification|^class$|label|^diagnosis$|^target$|mets"
    r"|metastas\w*|dignität|\w*病理(结果|诊断)?|\w*良恶\w*"
)
RESPONSE = any_of(r"response|respond\w+|remission|refractory|\w*(ansprechen|疗效|缓解)\w*")
COMPLETE_RESPONSE = any_of(r"^[cpm]? ?cr$|pcr|p cr|orr")
CAUSE = any_of(r"^cause$|^cod|cause of death|death cause|todesursache|\w*死亡?原?因\w*")
CONSEQUENCE = any_of(
    rf"{RESPONSE.pattern}|verification|interpretation|recist|bor|rcb|trg|mrd|yp ?(t|n|tnm|stage)"
    rf"|pod|{CAUSE.pattern}|(tumou?r|cancer) status|miller payne|\w*(转归|退缩)\w*|预后"
    r"|evntdesc|cnsdtdsc|src(dom|var|seq)|eo[st]stt|dc[st]reas|avalc"
)
LATER = any_of(
    r"after|post(?! ?menopaus\w*)|discharge|toxicit\w+|complications?|adverse|readmi\w+|stay|los"
    r"|discontinu\w+|dropout|withdraw\w*|deauville|residual|final|salvage|second line|lost"
    r"|last|exit|wait\w*|^(t? ?start|enum)$|nadir|change|shrink\w*|reduction|delta|icu|hospice"
    r"|second (primary|cancer)|transformation|cause"
    r"|\w*(出院|住院|并发症|不良反应|失访|[疗术]后|预后)\w*"
)
TIME_POINT = re.compile(
    r"(?<![^\W_])([1-9]\d*[ _]?(m|mos?|months?|w|wks?|weeks?|days?|y|yrs?|years?)"
    r"|(week|wk|month|day|cycle|visit)[ _.]?[1-9]\d*)(?![^\W_])|[1-9]\d*(个月|周|年)",
    re.IGNORECASE,
)
TREATMENT = any_of(
    r"treat\w*|\w*therap\w*|chemo|regimen|cycles|(neo)?adjuvant|surg\w*|resection|radiation"
    r"|\w*trt\w*|[rt]x|^((act)?arm(s|cd)?|hormon)$|transplant\w*|a?sct|curative"
    r"|\w+(ectomy|mab|tinib)|nact?|conserv\w+|bestrahlung"
    r"|interim|eot|post ?op\w*|\w*(治疗|化疗|放疗|手术|术式|方案|疗程|移植|中期)\w*"
)
BEFORE = any_of(
    r"pre|prior|previous|before|(?<!from )baseline|history|\w*([疗术]前|既往|基线|史)\w*"
)

HISTORY = any_of(
    r"^(prior|previous|baseline|family)|history|at (diagnosis|dx|baseline|entry)|既往\w*|\w*史"
)
AGE = any_of(r"age\w{0,6}|alter|\w*年龄")
START = any_of(r"dx|diag\w*|entry|start|birth|born")

VITAL_TEXT = any_of(
    r"alive|living|dead|death|died|deceased|censored|ned|awd|dod|lebt|lebend|tot|verstorben"
    r"|死亡|存活|生存"
)
DIAGNOSIS_TEXT = any_of(r"^(benigne?|malign(ant|e)|gutartig|bösartig|良性|恶性)$")
RESPONSE_TEXT = any_of(
    r"^([cp]r|[spr]d|(non )?p ?cr|(non ?)?responder)$"
    r"|(complete|partial) (response|remission)|(stable|progressive) disease"
)

_GLUED = re.compile(
    r"(?<=[a-z])(?=(time|stat|status|cens|death|days|months|years|yrs?)\b)"
    r"|(?<=\bcens)(?=(dead|rec|rel|os|pfs)\b)"
)
_NUMBERED = re.compile(r"(fs|(?<![a-z])os)[1-9](?![^\W_])", re.IGNORECASE)
_SUFFIX = re.compile("时间|状态|[天月]数|是否")
_SHORT = {"stat": "status", "yr": "years", "yrs": "years", "mos": "months", "wks": "weeks"} | {
    "天": "days", "天数": "days", "周": "weeks", "月": "months", "月数": "months", "年": "years",
    "时间": "time", "状态": "status", "是否": "is",
    "tage": "days", "wochen": "weeks", "monate": "months", "jahre": "years", "zeit": "time",
}  # fmt: skip


@lru_cache(maxsize=256)
def terms(name: str) -> str:
    """Returns a name's `words`, with joined ones separated: `futime` gives `fu time`."""
    spaced = _SUFFIX.sub(r" \g<0> ", _GLUED.sub(" ", words(name)))
    return " ".join(_SHORT.get(word, word) for word in spaced.split())


def names_an_outcome(name: str) -> bool:
    """Whether a name surely means an outcome: `Relapse` does, but `Node status` does not."""
    said = terms(name)
    suggestive = any(each.search(said) for each in (DEATH, RELAPSE, EVENT, FOLLOW_UP))
    bare = not qualifiers(name) and bool(TIME.search(said) or STATUS.search(said))
    other = any(each.search(said) for each in (NO_STATUS, HISTORY, TECHNICAL))
    return bare or (suggestive and not other)


def endpoint_code(name: str) -> str:
    """Returns the abbreviation of the endpoint that a name states, such as `pfs`, or ""."""
    said = terms(name)
    if short := ENDPOINT.search(said):
        return short[0]
    return next((code for code, named in SPELT_OUT.items() if named.search(said)), "")


def without_notes(name: str) -> str:
    """Drops a name's codes, and a unit in brackets: `0 = no, 1 = yes` and `(months)`."""

    def kept(found: re.Match[str]) -> str:
        unit = found[1].isalpha() and UNIT.fullmatch(terms(found[1]))
        return "" if unit or LEGEND.search(found[1]) else found[0]

    return re.sub(r"[:：, ]+[01] ?=.*", "", _BRACKETS.sub(kept, name))


def is_narrowed(name: str) -> bool:
    """Whether no usual endpoint says all that a name does, as with `Cancer death` or `PFS2`."""
    said = terms(without_notes(name))
    unusual = FREE_OF.search(said) and not endpoint_code(name)
    return bool(unusual or NARROWED.search(said) or _NUMBERED.search(name))


def qualifiers(name: str) -> set[str]:
    """The words that tell one time or status from another."""
    return set(STATUS.sub("", TIME.sub("", terms(name))).split()) - {"to", "in", "of", "is"}


def has_few_states(name: str, values: "pd.Series[Any]") -> bool:
    """Whether a column has few enough values for a status. A plain `status` may have more."""
    plain = terms(name) in ("status", "event", "outcome")
    return 2 <= values.nunique() <= (MOST_CLASSES if plain else MOST_STATES)


def is_status(name: str, values: "pd.Series[Any]") -> bool:
    said = terms(name)
    suggestive = any(each.search(said) for each in (STATUS, EVENT, DEATH, RELAPSE))
    earlier = NO_STATUS.search(said) or HISTORY.search(said)
    return (suggestive and not earlier) or holds(VITAL_TEXT, values)


def may_end_follow_up(name: str) -> bool:
    """Whether a status can be a survival event, unlike `Cause of death` or `Dead at 5 years`."""
    return not (CAUSE.search(terms(name)) or UNIT.search(terms(name)))


def is_time(name: str) -> bool:
    said = terms(name)
    suggestive = any(each.search(said) for each in (TIME, FOLLOW_UP, DEATH, RELAPSE))
    return suggestive and not (NO_TIME.search(said) or NO_STATUS.search(said))


def sounds_later(name: str) -> bool:
    """Whether a name suggests a time after the baseline, like `Discharge` or `PSA 6m`."""
    said = terms(name)
    at_a_visit = TIME_POINT.search(name) and not NO_TIME.search(said)
    return bool(at_a_visit or is_time(name) or LATER.search(said))


def is_response(name: str, values: "pd.Series[Any]") -> bool:
    """Whether a column is a treatment response. `CR` with over two values is creatinine."""
    said, states = terms(name), values.nunique()
    named = RESPONSE.search(said) or (states == 2 and COMPLETE_RESPONSE.search(said))
    fits = 2 <= states <= MOST_STATES and not HISTORY.search(said)
    return fits and bool(named or holds(RESPONSE_TEXT, values))


def is_diagnosis(name: str, values: "pd.Series[Any]") -> bool:
    """Whether a column is a diagnosis, which a study may either predict or know at baseline."""
    said = terms(name)
    fits = 2 <= values.nunique() <= (MOST_CLASSES if said == "class" else MOST_STATES)
    named = DIAGNOSIS.search(said) or holds(DIAGNOSIS_TEXT, values)
    return fits and bool(named) and not HISTORY.search(said)


def is_calendar(name: str, values: "pd.Series[Any]") -> bool:
    """Whether a column holds calendar years, or day numbers as in Excel and R."""
    known = values.dropna()
    if known.dtype != float or known.empty or (known % 1).any():
        return False
    named = is_time(name) or START.search(terms(name))
    days = named and known.min() > max(3000, known.max() / 2)
    return bool(days or any(known.between(*each).all() for each in ((1880, 2100), EXCEL_DAYS)))


def are_time_and_flag(time: str, event: str) -> bool:
    """Whether two names are a textbook's time and event: `t2` and `d2`, or `TA` and `deltaA`."""
    return bool(re.fullmatch(r"t_?(\w{1,2}) (d|delta)_?\1", f"{time} {event}".lower()))


def holds(texts: re.Pattern[str], values: "pd.Series[Any]") -> bool:
    """Whether `texts` matches at least two, and at least half, of the column's categories."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return False
    found = [bool(texts.search(words(str(each)))) for each in values.cat.categories]
    return sum(found) >= max(2, len(found) / 2)
