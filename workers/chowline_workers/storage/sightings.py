"""What was seen of a finding, for a decision that came without it: from a job, or from the store of version 0.2."""

from contextlib import suppress
from datetime import datetime

from chowline_schemas.review import Decision
from chowline_workers.errors import DamagedError, NotFoundError
from chowline_workers.storage.models import REPORT_FILE, Models


def lacks_seen(decision: Decision) -> bool:
    return decision.finding is not None and decision.seen is None


def as_seen(models: Models, name: str, dataset_id: str, target: str, at: datetime, decision: Decision) -> Decision:
    """From the last version on that table to have the finding by that time, or else the first after it, if any."""
    if not lacks_seen(decision):
        return decision
    from chowline.reporting.report_file import scan_report  # a worker's own process has no use for what these import
    from chowline.reporting.seen import with_seen

    versions = models.outlines.find_all(models.ids(name)).values()
    on_table = [each for each in versions if (each.spec.dataset_id, each.target) == (dataset_id, target)]
    for version in sorted(on_table, key=lambda each: (each.created_at > at, abs(each.created_at - at))):
        with suppress(DamagedError, NotFoundError):
            for finding in models.load(version).findings():
                if finding.id == decision.finding and (finding.repairable or decision.action != "repair"):
                    return with_seen(decision, finding, scan_report(models.file(version.id, REPORT_FILE)))
    return decision
