"""What the cell detectors say of public tables: `python -m benchmarks.quality.thresholds [first|second] [--offers]`.

Nothing is planted, so the tables are the null, apart from their own real faults. The two thresholds are set on the
first half of the tables and checked on the second. Each change is printed, to be read against its rows.
"""

import argparse
import warnings
import zlib
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import chowline
from benchmarks.quality.false_alarms import public_tables
from chowline.detection.cells.claims import APPLY, OFFER, Claims

OFFERS_A_TABLE, CHANGED_SHARE = 1.0, 0.02  # the budgets; about half of the changes are to real faults


def audited(table: pd.DataFrame) -> tuple[chowline.Audit, list[float]]:
    """Also the odds of each claim that became part of a finding."""
    odds, score = [], Claims.score

    def recording(detector, batch):
        found = score(detector, batch)
        made = {(each.key, name) for each in found for name in each.columns}
        odds.extend(claim.odds for claim in detector.claims if (claim.key, claim.column) in made)
        return found

    with patch.object(Claims, "score", recording):
        return chowline.audit(table), odds


def half(which: str) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, table in public_tables(np.random.default_rng(0)):
        if zlib.crc32(name.encode()) % 2 == (which == "second"):
            yield name, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", nargs="?", choices=["first", "second"], default="first")
    parser.add_argument("--offers", action="store_true", help="print what is only offered, too")
    asked, claims, changed, offers = parser.parse_args(), [], 0, 0
    for name, table in half(asked.half):
        audit, odds = audited(table)
        claims.append(odds)
        changed += any(each.treatment in ("repaired", "set_aside") for each in audit.findings)
        offers += sum(each.treatment in ("disputed", "noted") for each in audit.findings)
        for each in audit.findings:
            if asked.offers or each.treatment in ("repaired", "set_aside"):
                print(f"{each.treatment} {name}, {len(table):,} rows: {each.text} {each.evidence}", flush=True)
    every, highest = np.sort(np.concatenate(claims))[::-1], [max(each, default=OFFER) for each in claims]
    print(
        f"Of {len(claims)} tables, {changed} had a cell changed. There were {offers / len(claims):.2f} offers a table."
    )
    least_offer = every[min(int(OFFERS_A_TABLE * len(claims)), len(every) - 1)]
    print(f"OFFER is {OFFER}; {OFFERS_A_TABLE:g} claim a table needs at least {least_offer:.1f}.")
    least_apply = np.quantile(highest, 1 - CHANGED_SHARE)
    print(f"APPLY is {APPLY}; changing {CHANGED_SHARE:.0%} of the tables needs at least {least_apply:.1f}.")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        main()
