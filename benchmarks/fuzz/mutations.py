"""Ways to damage a file."""

import io
import zipfile
from random import Random

TOKENS = [
    *(bytes([mark]) for mark in b"\",;\t| \n\r'{}[]<>=:-.%@#~\\0129eE/\0\xff"),
    *(b"9" * 25, b"1e999", b"-1", b"null", b"NaN", b"true", b"XFD", b"Total", b"\\ud800", b"pm", b"May"),
    *(text.encode() for text in ("\ufeff", "\xa0", "\u0301", "²", "٣", "年", "€")),
]
_EDITS = (1, 1, 2, 4, 8)
_PARTS_WITH_CELLS = ("sheet", "content", "workbook", "Strings", "styles")


def edited(data: bytes, rng: Random) -> bytes:
    """With pieces put in, cut out, replaced or copied."""
    text = bytearray(data)
    for _ in range(rng.choice(_EDITS)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        match rng.choices(["insert", "delete", "replace", "copy", "cut off"], [8, 4, 5, 3, 1])[0]:
            case "insert":
                text[at:at] = rng.choice(TOKENS) * rng.choice([1, 1, 1, 2, 300])
            case "delete":
                del text[at : at + rng.choice([1, 3, 20])]
            case "replace":
                text[at : at + 1] = rng.choice(TOKENS)
            case "copy":
                text[at:at] = text[other : other + 30]
            case "cut off":
                del text[at:]
    return bytes(text)


def overwritten(data: bytes, rng: Random) -> bytes:
    """With some bytes changed in place, which keeps a binary format's offsets."""
    changed = bytearray(data)
    for _ in range(rng.choice(_EDITS)):
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
    return bytes(changed)


def edited_within(data: bytes, rng: Random) -> bytes:
    """A workbook with one part damaged. Damage to the archive itself would seldom get past its checksums."""
    if not data.startswith(b"PK") or rng.random() < 0.1:
        return overwritten(data, rng)
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        chosen = rng.choice([name for name in old.namelist() if any(part in name for part in _PARTS_WITH_CELLS)])
        damage = overwritten if chosen.endswith(".bin") else edited
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), damage(old.read(name), rng) if name == chosen else old.read(name))
    return out.getvalue()
