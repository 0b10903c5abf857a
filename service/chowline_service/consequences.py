"""What deleting or erasing a table would do to each name, for the console to say before it is done."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from chowline_schemas.models import ModelRecord, Traces
from chowline_workers.errors import DamagedError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.erasure import find_traces


@dataclass(frozen=True)
class NameAtStake:
    """The lists hold version numbers."""

    name: str
    trained: list[int]  # on the table itself
    erased: list[int]  # those, and the ones trained on a table that it was appended to
    tested: list[int]  # they outlast an erasure, without their test figures
    kept: int  # how many versions outlast an erasure
    serving: int | None
    pinned: bool
    test_table: str | None


@dataclass(frozen=True)
class Consequences:
    appended: list[str]
    names: list[NameAtStake]
    damaged: int  # models that would be erased, and whose records tell no name
    jobs: int


def find_consequences(catalog: Catalog, dataset_id: str) -> Consequences:
    traces, models = find_traces(catalog, dataset_id), catalog.models
    readable = models.outlines.find_all(models.ids())
    by_name: dict[str, list[ModelRecord]] = defaultdict(list)
    for record in sorted(readable.values(), key=lambda record: record.version):
        by_name[record.name].append(record)
    # Every name is asked, since one remembers its test table after the versions tested on it have gone.
    names = (_at_stake(catalog, dataset_id, traces, versions) for versions in by_name.values())
    return Consequences(
        appended=traces.datasets,
        names=list(filter(None, names)),
        damaged=len(set(traces.models).difference(readable)),
        jobs=len(traces.jobs),
    )


def _at_stake(catalog: Catalog, dataset_id: str, traces: Traces, versions: list[ModelRecord]) -> NameAtStake | None:
    name, test_table, serving = versions[0].name, None, None
    erased = [each.version for each in versions if each.id in traces.models]
    tested = [each.version for each in versions if each.id in traces.tested]
    with suppress(DamagedError):
        test_table = catalog.test_table_of(name)
    if not (erased or tested or test_table in (dataset_id, *traces.datasets)):
        return None
    with suppress(DamagedError):
        serving = catalog.models.serving(name)
    return NameAtStake(
        name=name,
        trained=[each.version for each in versions if each.spec.dataset_id == dataset_id],
        erased=erased,
        tested=tested,
        kept=len(versions) - len(erased),
        serving=serving.version if serving else None,
        pinned=serving is not None and catalog.models.pin_on(serving) is not None,
        test_table=test_table,
    )
