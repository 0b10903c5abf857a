"""What a spec means for a table, worked out from the table's description alone."""

from dataclasses import dataclass

from chowline.core.phrases import count, nearest_name, quote, quote_some
from chowline.encoding.category import ALWAYS_DENSE_LEVELS
from chowline.encoding.target import MOST_CLASSES
from chowline.errors import InputError, LimitError
from chowline_schemas.learning import Task
from chowline_schemas.tables import ColumnInfo, ColumnType, TableInfo
from chowline_schemas.training import TrainingSpec

MOST_NUMBERED_CLASSES = 10  # whole numbers with more values than this are a quantity, unless `task` says otherwise
ROWS_PER_NUMBERED_CLASS = 5
CLEARLY_A_QUANTITY = 100


@dataclass(frozen=True)
class Plan:
    classes: int  # before any review; 0 for regression
    target: ColumnInfo | None
    features: list[ColumnInfo]  # with the spec's types
    warnings: list[str]


def plan_training(info: TableInfo, spec: TrainingSpec) -> Plan:
    """Refuses a spec that cannot work."""
    names = [column.name for column in info.columns]
    _check_names("target", [spec.target] if spec.target else [], names)
    _check_names("id_column", [] if spec.id_column is None else [spec.id_column], names)
    if spec.target in (*spec.ignore, spec.id_column):
        raise InputError(f"The target {quote(spec.target)} cannot also be ignored or be the `id_column`.")
    for decision in spec.decisions:
        if decision.row is not None and decision.row >= info.rows:
            raise InputError(f"`decisions` names row {decision.row:,}, but the rows are 0 to {info.rows - 1:,}.")
    if not spec.target:
        if any(each.action == "relabel" for each in spec.decisions):
            raise InputError("There is no `target`, so a row cannot be relabelled. Correct its cells instead.")
        return Plan(0, None, *choose_features(info.columns, info.rows, spec))
    target = _with_override(info.columns[names.index(spec.target)], spec)
    if info.rows < 2 or info.rows - target.missing + len(spec.decisions) < 2:
        labelled = count(info.rows - target.missing, "row")
        raise InputError(
            f"Training needs two labelled rows or more, but {quote(target.name)} has a value in {labelled}."
        )

    task, warnings = _task(target, info.rows, spec)
    classes = _classes(target, info.rows, spec) if task == "classification" else 0
    if task == "regression" and target.type != "number":
        raise InputError(f"Regression needs numbers, but the target {quote(target.name)} is a {target.type} column.")

    features, notes = choose_features(info.columns, info.rows, spec, spec.target)
    return Plan(classes, target, features, warnings + notes)


def choose_features(
    columns: list[ColumnInfo], rows: int, spec: TrainingSpec, target: str | None = None
) -> tuple[list[ColumnInfo], list[str]]:
    """The columns to learn from, with the spec's types, and warnings."""
    names = [column.name for column in columns]
    _check_names("ignore", spec.ignore, names)
    _check_names("column_types", list(spec.column_types), names)
    for setting in ("time_column", "group_column", "weight_column"):
        _check_names(setting, [name] if (name := getattr(spec, setting)) is not None else [], names)
        if name is not None and name == target:
            raise InputError(f"The target {quote(target)} cannot also be the `{setting}`.")
    left_out, warnings = {*spec.ignore, spec.id_column, spec.group_column, spec.weight_column, target}, []
    features = [_with_override(column, spec) for column in columns if column.name not in left_out]
    indexes = [each.name for each in features if each.index and each.name not in (*spec.column_types, spec.time_column)]
    if 0 < len(indexes) < len(features):
        warnings.append(f"Left out for being a data frame's index: {quote_some(indexes)}.")
        features = [column for column in features if column.name not in indexes]
    if spec.distribution != "unknown":
        _check_plain_numbers(features, spec)
    elif empty := [column.name for column in features if column.missing == rows]:
        warnings.append(f"Left out for having no values: {quote_some(empty)}.")
        features = [column for column in features if column.missing < rows]
    if not features:
        purpose = f"from which to predict {quote(spec.target)}" if spec.target else "to audit"
        raise InputError(f"No column is left {purpose}.")
    return features, warnings


def column_types(info: TableInfo, spec: TrainingSpec) -> dict[str, ColumnType]:
    """Of every column. An id stays as it is written."""
    types = {column.name: _with_override(column, spec).type for column in info.columns}
    return types | dict.fromkeys([spec.id_column] if spec.id_column else [], "text")


def _check_names(setting: str, wanted: list[str], names: list[str]) -> None:
    if unknown := sorted(set(wanted).difference(names)):
        raise InputError(
            f"`{setting}` names {quote(unknown[0])}, which is not a column. {nearest_name(unknown[0], names)}"
        )


def _with_override(column: ColumnInfo, spec: TrainingSpec) -> ColumnInfo:
    kind = spec.column_types.get(column.name, column.type)
    if kind == column.type:
        return column
    if column.type == "vector":
        raise InputError(f"Column {quote(column.name)} holds lists of numbers, and cannot be read as a {kind}.")
    return column.model_copy(update={"type": kind})


def _task(target: ColumnInfo, rows: int, spec: TrainingSpec) -> tuple[Task, list[str]]:
    if spec.task != "auto":
        return spec.task, []
    for_classes = spec.loss == "logistic" or spec.distribution != "unknown" or spec.hypothesis == "intersection"
    if target.type != "number" or for_classes:
        return "classification", []
    distinct = target.distinct
    if spec.loss != "auto" or distinct is None or not target.whole or distinct > CLEARLY_A_QUANTITY:
        return "regression", []
    if distinct <= 2:
        return "classification", []
    task: Task = "regression"
    if distinct <= min(MOST_NUMBERED_CLASSES, rows / ROWS_PER_NUMBERED_CLASS):
        task = "classification"
    elif distinct * 2 > rows:
        return task, []
    reading = "classes" if task == "classification" else "a quantity"
    return task, [
        f"The {distinct} whole numbers in {quote(target.name)} were taken as {reading}; `task` can say otherwise."
    ]


def _classes(target: ColumnInfo, rows: int, spec: TrainingSpec) -> int:
    name = quote(target.name)
    if target.type == "vector":
        raise InputError(f"The target {name} holds lists of numbers; only one value a row can be predicted.")
    if target.distinct is None:
        raise LimitError(f"The target {name} has more than the limit of {MOST_CLASSES:,} classes.")
    if target.distinct < 2 and not spec.decisions:
        advice = " For a constant model, set `task` to `regression`." if target.type == "number" else ""
        raise InputError(f"The target {name} has only one class; classification needs two classes or more.{advice}")
    if target.distinct > max(50, 0.9 * (rows - target.missing)):
        raise InputError(f"Nearly every row has its own value of {name}, so these are not classes that can be learned.")
    return max(target.distinct, 2)


def _check_plain_numbers(features: list[ColumnInfo], spec: TrainingSpec) -> None:
    if others := [column.name for column in features if column.type != "number"]:
        raise InputError(
            f"The `{spec.distribution}` distribution describes number columns only. "
            f"Add {quote_some(others)} to `ignore`, or leave `distribution` unknown."
        )


def least_width(column: ColumnInfo) -> int:
    """How many dense columns the encoding will have at least."""
    if column.type == "category":
        return max(column.distinct - 1, 1) if column.distinct and column.distinct <= ALWAYS_DENSE_LEVELS else 0
    return column.length or int(column.type != "text")
