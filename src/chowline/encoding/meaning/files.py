"""Finding a sentence encoder's files, in a folder or on a model hub."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from chowline.errors import TextModelError

TOKENIZER = "tokenizer.json"
GRAPHS = ("onnx/model.onnx", "model.onnx")
POOLING = "1_Pooling/config.json"  # sentence-transformers' own; without it, the tokens are averaged

_LIBRARIES = ("huggingface_hub", "onnxruntime", "tokenizers")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?")


@dataclass(frozen=True)
class Files:
    folder: Path
    graph: Path
    name: str  # finds the same files again: a full path, or a hub's name with its commit

    @classmethod
    def within(cls, folder: Path, name: str) -> "Files | None":
        graph = next((folder / each for each in GRAPHS if (folder / each).is_file()), None)
        return cls(folder, graph, name) if graph and (folder / TOKENIZER).is_file() else None

    def read(self) -> tuple[bytes, bytes, bytes]:
        """The graph, the tokenizer and any pooling settings."""
        pooling = self.folder / POOLING
        return (
            self.graph.read_bytes(),
            (self.folder / TOKENIZER).read_bytes(),
            pooling.read_bytes() if pooling.is_file() else b"",
        )


def digest_of(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in contents)).hexdigest()


def require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise TextModelError("A `text_model` needs Chowline's `text` extra: pip install 'chowline[text]'.")


def find(name: str) -> Files | None:
    """On this machine: a folder, or else a copy in the hub's cache."""
    require_libraries()
    if folder := _folder(name):
        return Files.within(folder, str(folder))
    if not _HUB_NAME.fullmatch(name):
        return None
    from huggingface_hub import try_to_load_from_cache

    repository, _, revision = name.partition("@")
    with suppress(ValueError):  # no name that a hub would take
        if isinstance(cached := try_to_load_from_cache(repository, TOKENIZER, revision=revision or None), str):
            return Files.within(Path(cached).parent, f"{repository}@{Path(cached).parent.name}")
    return None


def fetch(name: str) -> Files:
    """As `find`, but what this machine lacks is downloaded."""
    if files := find(name):
        return files
    if not _folder(name):
        if not _HUB_NAME.fullmatch(name):
            raise TextModelError(
                f"The text model `{name}` is neither a folder nor a hub's name, such as `Xenova/all-MiniLM-L6-v2`."
            )
        _download(name)
    if files := find(name):
        return files
    raise TextModelError(f"The text model `{name}` needs `{TOKENIZER}`, and `{GRAPHS[0]}` or `{GRAPHS[1]}`.")


def _folder(name: str) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):  # no name that a folder could have
        if (folder := Path(name).expanduser()).is_dir():
            return folder.absolute()
    return None


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files

    repository, _, revision = name.partition("@")
    try:
        held = list_repo_files(repository, revision=revision or None)
        graphs = [each for each in GRAPHS if each in held]
        # The tokenizer comes last: `find` starts from it, and so never meets half of a download.
        for file in (*graphs[:1], POOLING, TOKENIZER):
            if graphs and file in held:
                hf_hub_download(repository, file, revision=revision or None)
    except Exception as error:  # the hub's client raises its own errors, and those of whichever HTTP library it uses
        reason = str(error).strip().partition("\n")[0]
        raise TextModelError(f"The text model `{name}` is no folder, and could not be downloaded: {reason}") from error
