"""A progress bar on a terminal's standard error, for reads that take long enough to need one."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Self

_PATIENCE = 1.0


class Progress:
    def __init__(self, files: int) -> None:
        self._files, self._begun, self._name = files, 0, ""
        # The share of the current file that has been read. Each reader puts its own measure here.
        self.probe: Callable[[], float] = float
        self._finished = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def begin(self, name: str) -> None:
        self._begun, self._name, self.probe = self._begun + 1, name, float

    def __enter__(self) -> Self:
        if sys.stderr is not None and sys.stderr.isatty():
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._painter.is_alive():
            self._painter.join()

    def _paint(self) -> None:
        if self._finished.wait(_PATIENCE):
            return
        from rich import console, progress

        columns = progress.TextColumn("Reading {task.description}", markup=False), progress.BarColumn()
        with progress.Progress(
            *columns, progress.TaskProgressColumn(), console=console.Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task("", total=self._files)
            while True:
                bar.update(task, description=ascii(self._name)[1:-1][-40:], completed=self._begun - 1 + self.probe())
                if self._finished.wait(0.1):
                    return
