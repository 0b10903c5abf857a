"""Records that were entered again with a cell or two changed, and rows that are merely much alike.

A near copy has one or two changed cells. The changes must fall on any column, or all on one with the label unchanged;
in a panel, the same few columns always differ. Rows with three or four changes must be much rarer.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.detection.rows.chance import BEYOND_CHANCE
from chowline.detection.rows.sample import Values

FEWEST_COLUMNS = 4
COLUMNS_FOR_TWO_CHANGES = 6
FRINGE = 2  # further changes, with which rows are alike but are no copies
RARER = 2  # how many times rarer those must be than near copies
SPREAD = 0.6  # the share of the columns on which changes must in effect fall
SMALL_BUCKET = 8
FEWEST_COPIES = 5
LEAST_RANK = 0.38  # where any rows have a mean of 0.5
FEW = 0.1
AGREEMENT = 0.9


@dataclass(frozen=True)
class Likeness:
    originals: Ints  # for each row, the first that is a near copy of it; or itself
    merely_alike: int  # how many rows differ from another in one cell, without being its copy


def find_near_copies(table: Values, y: Floats) -> Likeness:
    """Among rows that all differ. Honest likeness fades with each changed cell, where copies stand apart."""
    from scipy.sparse.csgraph import connected_components

    width, rows = table.of_cells.shape
    if width < FEWEST_COLUMNS:
        return Likeness(np.arange(rows), 0)
    most = 1 + (width >= COLUMNS_FOR_TWO_CHANGES)
    surprisal = table.surprisal()
    telling = np.argsort(-np.bincount(table.column, surprisal * table.count), kind="stable")
    pairs = _sharing_a_part(table, telling, most + 1)
    cells = table.of_cells[:, pairs[0]]
    differ = cells != table.of_cells[:, pairs[1]]
    changes, shared = differ.sum(axis=0), (surprisal[cells] * ~differ).sum(axis=0)
    alike = shared > np.log(rows) + BEYOND_CHANCE / 2 + np.minimum(changes, most) * np.log(width)
    near = alike & (changes <= most)
    merely_alike = len(np.unique(pairs[:, (shared > np.log(rows)) & (changes == 1)]))
    if not near.any():
        return Likeness(np.arange(rows), merely_alike)

    links = sparse.coo_array((np.ones(near.sum()), tuple(pairs[:, near])), shape=(rows, rows))
    groups = connected_components(links, directed=False)[1]
    originals = np.unique(groups, return_index=True)[1][groups]
    copied = np.flatnonzero(originals != np.arange(rows))
    fringe = np.unique(groups[pairs[:, alike & (changes <= most + FRINGE) & (groups[pairs[0]] != groups[pairs[1]])]])
    # Rows that each differ a little from the next, as on a grid, soon end far from the first.
    strays = (table.of_cells[:, copied] != table.of_cells[:, originals[copied]]).sum(axis=0) > 2 * most
    stand_apart = len(copied) > RARER * len(fringe) and strays.mean() < FEW
    # Slips fall on any column; a panel's rows differ in the same few. A retried import differs in one, such as a date.
    changed = differ[:, near].sum(axis=1)
    anywhere = changed.sum() ** 2 / np.square(changed).sum() > SPREAD * min(width, changed.sum() / 2)
    agree = (y[copied] == y[originals[copied]]).mean() > AGREEMENT
    restamped = agree and len(copied) < FEW * rows and changed.max() > AGREEMENT * changed.sum()
    unheard_of = np.median((shared - changes * np.log(width))[near]) > 2 * np.log(rows) + BEYOND_CHANCE / 2
    if len(copied) >= FEWEST_COPIES and unheard_of and stand_apart and (anywhere or restamped):
        rarity = table.of_rows(np.unique(originals)).surprisal()[table.of_cells].sum(axis=0)
        if are_any_rows(rarity[np.unique(originals[copied])], rarity[np.unique(originals)]):
            return Likeness(originals, 0)
    return Likeness(np.arange(rows), merely_alike)


def are_any_rows(rarity: Floats, usual: Floats) -> bool:
    """Whether repeated records are about as rare as the `usual` rows. Those that honestly repeat are the commonest."""
    ordered = np.sort(usual)
    ranks = (np.searchsorted(ordered, rarity) + np.searchsorted(ordered, rarity, "right")) / 2 / len(usual)
    return bool(ranks.mean() > LEAST_RANK - 1 / np.sqrt(12 * len(ranks)))


def _sharing_a_part(table: Values, telling: Ints, parts: int) -> Ints:
    """Pairs of rows, as (2, pairs). Rows with fewer changes than there are parts agree in all of some part."""
    keys = [Matrix(table.of_cells[telling[part::parts]].T.astype(float)).row_hashes() for part in range(parts)]
    found, rows = [], len(keys[0])
    for part, key in enumerate(keys):
        order = np.lexsort((keys[part - 1], key))
        bucket = np.cumsum(np.append(True, key[order[1:]] != key[order[:-1]]))
        is_small = np.bincount(bucket)[bucket] <= SMALL_BUCKET
        for step in range(1, SMALL_BUCKET):  # in a large bucket, only neighbours are compared
            at = np.flatnonzero((bucket[step:] == bucket[:-step]) & (is_small[step:] | (step == 1)))
            found.append(np.minimum(order[at], order[at + step]) * rows + np.maximum(order[at], order[at + step]))
    return np.array(np.divmod(np.unique(np.concatenate(found)), rows))
