"""A sentence encoder as a model file knows it: by its name and its hash."""

import threading
from dataclasses import dataclass

from chowline.core.stored import stored
from chowline.encoding.meaning.files import Files, digest_of, fetch, find
from chowline.encoding.meaning.runner import Runner
from chowline.errors import TextModelError

_runners: dict[str, Runner] = {}  # by digest: all the models of one encoder share it
_opening = threading.Lock()


@stored("text_model")
@dataclass(frozen=True)
class TextModel:
    name: str
    digest: str

    @classmethod
    def fetched(cls, name: str) -> "TextModel":
        """For a name that a person gave, and so may be downloaded."""
        return _opened(fetch(name), None)

    def moved_to(self, name: str) -> "TextModel":
        """The same encoder, from where a person says that it is. A hub's name stands for the commit that was used."""
        return _opened(fetch(self.name if self.name.partition("@")[0] == name else name), self)

    @property
    def is_open(self) -> bool:
        return self.digest in _runners

    def runner(self) -> Runner:
        """The name may come from a stranger's file, so nothing is downloaded, and only the hashed files are run."""
        if not self.is_open:
            if (files := find(self.name)) is None:
                raise TextModelError(
                    f"The model reads text with `{self.name}`, which is not on this machine. To have it downloaded, "
                    "or to say which folder holds it, name it: `text_model=` in `load_model`, or `--text-model`."
                )
            _opened(files, self)
        return _runners[self.digest]


def _opened(files: Files, expected: TextModel | None) -> TextModel:
    with _opening:
        contents = files.read()  # once, so that what is run is what was hashed
        digest = digest_of(*contents)
        if expected and digest != expected.digest:
            raise TextModelError(
                f"The files of `{files.name}` are not those that the model was trained with: their hash starts with "
                f"{digest[:12]}, not {expected.digest[:12]}. Restore `{expected.name}` as it was, or train again."
            )
        if digest not in _runners:
            _runners[digest] = Runner(files.name, *contents)
    return TextModel(files.name, digest)
