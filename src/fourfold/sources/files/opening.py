"""From the paths that a user gives to open tables."""

from __future__ import annotations

import glob
import gzip
import os
import shutil
import sys
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from fourfold.errors import InputError

if TYPE_CHECKING:
    from fourfold.sources.files.table import FileTable


class Source(os.PathLike[str]):
    """A file that can be read more than once. A pipe is copied to a temporary one, gone with this object."""

    def __init__(self, name: str, path: Path | None) -> None:
        self.name = name
        with explained(name):
            if path is None:
                path = self._copy(sys.stdin.buffer)
            elif not path.is_file():
                with path.open("rb") as pipe:
                    path = self._copy(pipe)
            self.path = path.absolute()
            with self.path.open("rb") as file:
                self.compressed = file.read(2) == b"\x1f\x8b"
            self.size = self.path.stat().st_size
        self.weight = self.size * (8 if self.compressed else 1)

    def _copy(self, pipe: IO[bytes]) -> Path:
        import tempfile

        descriptor, name = tempfile.mkstemp(prefix="fourfold-")
        weakref.finalize(self, os.unlink, name)
        with open(descriptor, "wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)
        return Path(name)

    def open(self) -> Any:
        return gzip.open(self.path) if self.compressed else self.path.open("rb")

    def __fspath__(self) -> str:
        return str(self.path)


def sources(paths: Sequence[Any]) -> list[Source]:
    if not paths:
        raise InputError("data= is an empty list. Name at least one file.")
    return [source for path in paths for source in ([path] if isinstance(path, Source) else _expanded(os.fspath(path)))]


def _expanded(name: str) -> list[Source]:
    if name == "-":
        return [Source("standard input", None)]
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path):
        found = sorted(_parts(path))
    elif "*" in name and not os.path.exists(path):
        found = sorted(map(Path, glob.glob(glob.escape(str(path)).replace("[*]", "*"), recursive=True)))
    else:
        return [Source(name, path)]
    if not found:
        raise InputError(f"{name} holds no files to read. Check the path.")
    return [source for part in found for source in _expanded(str(part))]


def _parts(folder: Path) -> Iterator[Path]:
    """Spark and its like leave markers and checksums, whose names start with _ or a dot, beside the parts."""
    with explained(str(folder)):
        return iter([entry for entry in folder.iterdir() if not entry.name.startswith((".", "_", "~$"))])


def names_of(files: Sequence[Source]) -> str:
    return f"{files[0].name} has" if len(files) == 1 else f"{files[0].name} and the other files have"


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {getattr(error, 'encoding', 'valid').upper()} text. Name its encoding with --encoding "
            "(encoding=), such as cp1252 or utf-16, or save it as UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a gzip file that is cut short or damaged ({error}). Get a whole copy.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}. Check the path.") from error


def format_of(source: Source, encoding: str | None) -> type[FileTable]:
    """The format is told by how the file starts, since a pipe has no name."""
    with source.open() as file:
        start = file.read(4096)
    if start.startswith(b"PAR1"):
        from fourfold.sources.files.parquet import Parquet

        return Parquet
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fourfold.sources.files.spreadsheet import Spreadsheet

        return Spreadsheet
    text = start.decode(encoding or "utf-8", "ignore").lstrip("\ufeff \t\r\n").replace(" ", "")
    if text.startswith(("{", "[{", "[\n", "[\r")):
        from fourfold.sources.files.json_lines import JsonLines

        return JsonLines
    from fourfold.sources.files.delimited import Delimited

    return Delimited
