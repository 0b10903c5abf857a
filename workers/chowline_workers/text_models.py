"""The service runs only the sentence encoders that its operator lists. Listing one is asking for its download."""

from collections.abc import Sequence
from dataclasses import dataclass

from chowline.core.phrases import quote
from chowline.encoding.meaning.files import require_libraries
from chowline.encoding.meaning.runner import Runner
from chowline.encoding.meaning.text_model import TextModel
from chowline.errors import InputError, TextModelError
from chowline.model import Model
from chowline_workers.errors import ConflictError


def check_listed(name: str | None, listed: Sequence[str]) -> None:
    if name is None:
        return
    if name not in listed:
        offered = ", ".join(f"`{each}`" for each in listed) or "none"
        raise InputError(
            f"`text_model` is {quote(name)}, which this service does not offer. "
            f"Its operator lists {offered} in CHOWLINE_TEXT_MODELS."
        )
    require_libraries()


def under_list(model: Model, asked: str | None, listed: Sequence[str]) -> Model:
    """`asked` is its job's `text_model`. The model's findings and rules need no encoder, so it opens in any case."""
    if (own := model.text_model) is None:
        return model
    return model.with_text_model(_Listed(own.name, own.digest, asked or own.name, asked in listed))


@dataclass(frozen=True)
class _Listed(TextModel):
    asked: str
    is_listed: bool

    def runner(self) -> Runner:
        if not self.is_listed:
            raise ConflictError(
                f"The model reads text with `{self.asked}`, which CHOWLINE_TEXT_MODELS does not list. "
                "Have the operator list it, or train without `text_model`."
            )
        try:
            return super().runner() if self.is_open else self.moved_to(self.asked).runner()
        except TextModelError as error:  # no fault of the request's
            raise ConflictError(str(error)) from error
