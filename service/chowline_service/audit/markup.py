"""Elements that can be written as HTML, or sent to the console as JSON. A string is always text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

Child: TypeAlias = "Element | str | Iterable[Child] | None"


@dataclass(frozen=True)
class Element:
    selector: str  # a tag and its classes, as in `p.note`
    attributes: dict[str, str]
    children: list["Element | str"]

    def html(self) -> str:
        tag, *classes = self.selector.split(".")
        attributes = {"class": " ".join(classes), **self.attributes} if classes else self.attributes
        opening = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
        content = "".join(escape(child) if isinstance(child, str) else child.html() for child in self.children)
        return f"<{tag}{opening}>{content}</{tag}>"


def el(selector: str, *children: Child, **attributes: object) -> Element:
    """Lists of children are flattened, and None is left out. `aria_label` is written `aria-label`."""
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items() if value is not None}
    return Element(selector, named, list(_flat(children)))


def prose(text: str) -> list[Child]:
    """Chowline quotes names and values in backticks."""
    return [el("code", part) if at % 2 else part for at, part in enumerate(re.split("`([^`]+)`", text))]


def _flat(children: Iterable[Child]) -> Iterator[Element | str]:
    for child in children:
        if isinstance(child, Element | str):
            yield child
        elif child is not None:
            yield from _flat(child)
