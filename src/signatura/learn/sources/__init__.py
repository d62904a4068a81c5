"""Where a signature's features come from, by the key that a study gives each."""

from signatura.learn.sources.colour import Colour
from signatura.learn.sources.columns import Columns
from signatura.learn.sources.embedding import Embedding
from signatura.learn.sources.genes import Genes
from signatura.learn.sources.habitats import Habitats
from signatura.learn.sources.network import Network
from signatura.learn.sources.pet import Pet
from signatura.learn.sources.radiomics import Radiomics
from signatura.learn.sources.stacking import Scores, Selected
from signatura.learn.steps import Source

SOURCES: dict[str, type[Source]] = {
    "columns": Columns,
    "radiomics": Radiomics,
    "colour": Colour,
    "pet": Pet,
    "habitats": Habitats,
    "embedding": Embedding,
    "network": Network,
    "genes": Genes,
    "scores": Scores,
    "selected": Selected,
}
