"""Writing a file so that a reader finds the old one or the whole new one, never a part."""

from __future__ import annotations

import os
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    given = Path(path).expanduser()
    if given.exists() and not given.is_file() and not given.is_dir():
        # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
        given.write_bytes(content)
        return
    target = given.resolve()
    draft = target.with_name(f".fourfold-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if draft.parent.is_dir():
            draft.unlink(missing_ok=True)
