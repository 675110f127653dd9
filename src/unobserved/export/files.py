"""Writing a file whole or not at all, and never in place of the user's data."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from unobserved.core.errors import InputError

_DATA_SUFFIXES = (".csv", ".txt", ".json")  # written by us, but also the files that the user's data come in
_OUR_TEXT = re.compile(
    rb"\A\xef\xbb\xbf(source,target,relation,|cause \\ effect|check,first,|variable,children,|hidden,rank,|row\r"
    rb"|[^\r\n]*,(H|Hidden_*|M|Mediator_*)\d*( \(partial\))?\r)|^Read [\d,]+ rows and [\d,]+ columns; analysing"
    rb"|\d links?\s+among\s+[\d,]+\s+measured\s+variable",
    re.MULTILINE,
)
_OUR_JSON = re.compile(rb'\A\s*\{\s*"format":\s*\d.*"method":', re.DOTALL)
_BYTES_READ = 1 << 22


def check_writable(path: str | PathLike[str], inputs: Iterable[object] = ()) -> Path:
    """The file that `path` stands for, behind any `~`, `..` or link. It must be none of the files among `inputs`."""
    try:
        target = Path(path).expanduser().resolve()
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is {'a folder' if target.is_dir() else 'not a plain file'}.")
        if target.exists() and any(_is_same(target, source) for source in inputs):
            raise InputError(f"Writing {path} would overwrite an input. Choose another name.")
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied.")
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError) as error:  # also a loop of links, an unknown ~user, a null byte
        raise InputError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from error
    return target


def _is_same(target: Path, source: object) -> bool:
    try:
        return isinstance(source, str | PathLike) and target.samefile(Path(source).expanduser().resolve())
    except OSError, RuntimeError, ValueError:
        return False  # a column's name, or another value that is no file


def check_replaceable(path: str | PathLike[str], content: bytes = b"") -> None:
    """Refuse to replace a table or list that we did not write, unless `content` starts with the same line.

    Going by what the file holds also protects a table that was moved, or that reached us as a data frame.
    """
    target = check_writable(path)
    suffixes = {target.suffix.lower(), Path(path).suffix.lower()}
    if not target.exists() or suffixes.isdisjoint(_DATA_SUFFIXES):
        return
    try:
        with target.open("rb") as file:
            head = file.read(_BYTES_READ)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    lines = head.strip().splitlines()
    if ".json" in suffixes:
        foreign = bool(lines) and not _OUR_JSON.match(head)
    else:
        foreign = len(lines) > 1 and lines[:1] != content[:_BYTES_READ].splitlines()[:1] and not _OUR_TEXT.search(head)
    if foreign:
        raise InputError(
            f"Writing {path} would overwrite an input, or other data that is no result. "
            "Choose another name, or delete the file first."
        )


def write_whole(path: str | PathLike[str], content: str | bytes) -> None:
    """Write beside the target, then rename, which the file system does in one step."""
    content = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    check_replaceable(path, content)
    target = check_writable(path)
    draft = target.with_name(f".unobserved-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
