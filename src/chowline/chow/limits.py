"""What can be refused from a table's shape alone, before any fitting."""

from chowline.chow.statement import read_statement
from chowline.errors import InputError, LimitError
from chowline.hypotheses.polynomial import MOST_TERMS, check_size
from chowline_schemas.learning import LearningSpec


def concept_degree(spec: LearningSpec) -> int:
    """The degree of the basis that a concept is filtered and fitted in."""
    return spec.degree if spec.hypothesis == "polynomial" else 1


def check_basis(spec: LearningSpec, rows: int, width: int, degree: int) -> None:
    check_size(rows, width, degree, multilinear=spec.distribution == "hypercube")


def check_concept(spec: LearningSpec, classes: int, rows: int, width: int) -> None:
    """Refuse a job with a stated distribution that cannot work on a table of this shape."""
    check_shape(spec, classes, rows, width)
    read_statement(spec, width, concept_degree(spec))


def check_shape(spec: LearningSpec, classes: int, rows: int, width: int) -> None:
    if classes != 2:
        target = f"has {classes} classes" if classes else "is a number to predict"
        raise InputError(
            f"A stated `distribution` is for a target with two classes, but this one {target}; "
            "leave `distribution` as `unknown`."
        )
    if not width:
        raise InputError("A stated `distribution` describes the feature columns, but the table has none.")
    check_basis(spec, rows, width, concept_degree(spec))
    if spec.hypothesis == "intersection" and (size := spec.halfspaces * (width + 1)) > MOST_TERMS:
        raise LimitError(
            f"{spec.halfspaces} halfspaces over {width:,} columns have {size:,} coefficients, and the limit is "
            f"{MOST_TERMS:,}; lower `halfspaces` or leave out columns."
        )
