"""From a column's cells to their vectors."""

import numpy as np

from chowline.core.problem import Progress
from chowline.encoding.meaning.cache import VECTORS, key_of
from chowline.encoding.meaning.runner import MOST_CHARACTERS, Vectors
from chowline.encoding.meaning.text_model import TextModel
from chowline.tables.cells.column import Cells
from chowline.tables.cells.words import as_text

STEP = 128  # texts between two reports of progress


def read_vectors(model: TextModel, cells: Cells, progress: Progress | None = None, step: str = "") -> Vectors:
    """One for each of the different cells, and zeros for a blank.

    Only training, which gives its `progress`, adds to the cache: nothing is kept of the rows that are predicted.
    """
    runner = model.runner()
    places: dict[str, int] = {"": 0}
    index = [places.setdefault(_text(cell), len(places)) for cell in cells.values]
    texts, keys = list(places), [key_of(model.digest, text) for text in places]
    vectors, lacking = np.zeros((len(texts), runner.length), np.float16), []
    for at in range(1, len(texts)):
        if (held := VECTORS.get(keys[at])) is None:
            lacking.append(at)
        else:
            vectors[at] = held
    try:
        for done in range(0, len(lacking), STEP):
            if progress:
                progress(done / len(lacking), f"{step}: {done:,} of {len(lacking):,} texts")
            part = lacking[done : done + STEP]
            vectors[part] = runner.vectors([texts[at] for at in part])
    finally:  # an interrupted fit keeps what it has done
        if progress:
            known = np.flatnonzero(vectors.any(axis=1)).tolist()
            VECTORS.put([keys[at] for at in known], (vectors[at] for at in known))
    return vectors[index]


def _text(cell: object) -> str:
    return as_text(cell).strip()[:MOST_CHARACTERS].encode(errors="replace").decode()
