"""Recognises the labels of a matrix's rows and columns that are no gene and no sample."""

import re
from collections.abc import Sequence
from functools import lru_cache

from signatura.text import is_missing, normalise

SYMBOLS = (
    *("genesymbol", "symbol", "hgncsymbol", "hugosymbol", "approvedsymbol", "genesymbols"),
    *("geneassignment", "ilmngene", "externalgenename", "genename", "gene", "identifier"),
)
"""Headers of gene symbols, the most reliable first. Agilent's `GENE_NAME` is a description."""
_GENES = re.compile(
    r"(gene|probe|probeset|transcript|feature|ensembl|ensemblgene|entrez|entrezgene)s?(ids?|names?)?"
    r"|idref|genestableid|基因名?"
)
_SAMPLES = re.compile(
    r"(sample|patient|case|subject)s?(ids?|names?|no|barcode)?|barcode|geoaccession|样本名?"
)
_ANNOTATION = re.compile(
    r"id|name|description|genetitle|(gene)?(bio)?type|chr|chromosome|start|end|strand|length"
)
_MARK = re.compile(r"[\W_]")
_LETTER = re.compile(r"(?!(?<=\d)[eE][-+]?\d)[^\W\d_]")
_ROW_NUMBERS = re.compile(r"|x|v?1|unnamed0|index|no|nr|row|序号")
# A spreadsheet's summaries, and the unassigned reads of HTSeq and STAR. MAX and MIN are genes.
_TALLY = re.compile(
    r"(grand |col(umn)? ?|row ?)?(totals?|sums?|means?)|average|median|std\.? ?dev|variance"
    r"|total[ _.](counts?|reads)|lib(rary)?[ _.]size|summe|gesamt|mittelwert|合计|总计|求和|平均值?"
    r"|X?__\w+|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique",
    re.IGNORECASE,
)
_CLINICAL = re.compile(
    r"(os|pfs|dfs|rfs|dss|efs|pfi|dfi|fu|surv|survival|followup|vital)?"
    r"(time|days|months|years|status|event|stat)|os|pfs|dfs|rfs|dss|pfi|dfi|dead|death|died"
    r"|age|sex|gender|stage|grade|batch|group|class|label|outcome|response|cent(re|er)"
)


@lru_cache(maxsize=1)  # Each of many thousand names is asked several questions in a row.
def bare(label: str) -> str:
    """Reduces a label to letters and digits: `Gene Symbol` and `gene_symbol` to `genesymbol`."""
    return _MARK.sub("", normalise(label))


def names_genes(label: str) -> bool:
    return (word := bare(label)) in SYMBOLS or bool(_GENES.fullmatch(word))


def names_samples(label: str) -> bool:
    return bool(_SAMPLES.fullmatch(bare(label)))


def describes_genes(label: str) -> bool:
    """Whether a column with this label holds annotation or a summary, and no sample."""
    return names_genes(label) or is_tally(label) or bool(_ANNOTATION.fullmatch(bare(label)))


def is_tally(label: str) -> bool:
    return bool(_TALLY.fullmatch(label))


def is_clinical(label: str) -> bool:
    return bool(_CLINICAL.fullmatch(bare(label)))


def names_no_probe(label: str) -> bool:
    """Whether this label is that of a column of IDs, or a repeated header."""
    return names_samples(label) or names_genes(label) or bare(label) in ("id", "unnamed0")


def symbol_column(header: Sequence[str]) -> int | None:
    labels = [bare(label) for label in header]
    return next((labels.index(label) for label in SYMBOLS if label in labels), None)


def are_words(cells: Sequence[str]) -> bool:
    """Whether most of the first cells are neither numbers nor missing."""
    first = cells[:100]
    return 2 * sum(bool(_LETTER.search(c)) and not is_missing(c) for c in first) > len(first)


def are_row_numbers(label: str, cells: Sequence[str]) -> bool:
    """Whether the cells are row numbers from R or pandas, perhaps sorted or with gaps.

    R puts an X before the numbers of columns. An empty column counts as row numbers too.
    """
    numbers = (cell.removeprefix("X") for cell in cells if cell)
    return bool(_ROW_NUMBERS.fullmatch(bare(label))) and all(
        number.isdecimal() and len(number) < 10 and int(number) <= 10 * len(cells)
        for number in numbers
    )
