"""What a new version takes over from the one that its name serves, since a retrain must not silently undo it."""

from dataclasses import replace

from chowline.errors import InputError
from chowline.model import Model
from chowline.reporting.positive_class import find_positive
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord


def inherit_threshold(model: Model, spec: JobSpec, serving: ModelRecord | None) -> Model:
    """It follows its class's label, in any spelling and among any other classes."""
    new = model.summary
    if serving is None or serving.target != new.target or (serving.threshold, serving.positive_class) == (None, None):
        return model
    assert serving.classes is not None
    assert serving.positive_place is not None
    label = serving.classes[serving.positive_place]
    try:
        place = find_positive(label, new.classes)
    except InputError:
        place = None
    if spec.positive_class not in (None, serving.spec.positive_class) and place != new.positive_place:
        return model  # the job asks about another class
    if place is not None:
        unnamed = serving.positive_class is None and new.positive_class is None and place == new.positive_place
        return model.with_threshold(serving.threshold, None if unnamed else label)
    if serving.threshold is None:
        return model
    # The label is left out, since erasing that version's table would not reach it here.
    warning = (
        f"The threshold of version {serving.version} was not kept, since this table lacks its class. Set it again."
    )
    return replace(model, summary=new.model_copy(update={"warnings": [*new.warnings, warning]}))
