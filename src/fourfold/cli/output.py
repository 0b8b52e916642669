"""Where a command's report, picture and saved counts go, and its exit status."""

from __future__ import annotations

import io
import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fourfold as ff
from fourfold.atomic import write_atomically
from fourfold.errors import InputError, import_extra
from fourfold.reporting import Report
from fourfold.stats.distributions import check_level

_FORMATS = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_FAILURES = 10


class Output:
    """Checks a command's output flags before any work, and carries them out after it."""

    def __init__(self, flags: Namespace, inputs: Sequence[Any] = ()) -> None:
        self.file, self.plot, self.save = None if flags.output == "-" else flags.output, flags.plot, flags.save
        self.format = flags.format or _FORMATS.get(Path(self.file or "").suffix.lower(), "text")
        self.level, self.full, self.require = flags.level, flags.all, flags.require
        check_level(self.level)
        if self.require:
            from fourfold.reporting.gate import parse

            for requirement in self.require:
                parse(requirement)
        if self.plot:
            if Path(self.plot).suffix.lower() not in _PICTURES:
                raise InputError(f"--plot needs a name that ends in one of {', '.join(_PICTURES)}; got {self.plot}.")
            import_extra("matplotlib", "plot")
        _check_targets([name for name in (self.file, self.plot, self.save) if name is not None], inputs)

    def report_on(self, result: Any, **options: Any) -> Report:
        return ff.report(result, level=self.level, full=self.full, require=self.require, **options)

    def deliver(self, report: Report, result: Any, costs: dict[str, Any] | None = None) -> None:
        files = {self.plot: _picture(result, costs, Path(self.plot).suffix[1:].lower())} if self.plot else {}
        text = self._rendered(report).rstrip("\n") + "\n"
        if self.file:
            files[self.file] = text.encode(errors="backslashreplace")
        if self.save:
            ff.save(result, self.save)
        for name, content in files.items():
            write_atomically(name, content)
        if not self.file:
            show(text, "utf-8" if self.format != "text" else None)
        for requirement, failures in report.requirements:
            more = [f"and {len(failures) - _MOST_FAILURES:,} more"] * (len(failures) > _MOST_FAILURES)
            for failure in failures[:_MOST_FAILURES] + more:
                print(f"fourfold: not met: {requirement}: {failure}", file=sys.stderr)
        if not report.passed:
            sys.exit(1)

    def _rendered(self, report: Report) -> str:
        if self.format == "json":
            import json

            return json.dumps(report.to_dict(), allow_nan=False)
        if self.format != "text":
            return report.to_html() if self.format == "html" else report.to_markdown()
        terminal = not self.file and sys.stdout.isatty()
        bold = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
        return report.to_text(min(max(shutil.get_terminal_size().columns, 60), 100) if terminal else 80, bold)


def show(text: str, encoding: str | None = None) -> None:
    try:
        sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
        sys.stdout.flush()
    except OSError as error:
        # Python would try the unwritten rest again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def _check_targets(targets: Sequence[str], inputs: Sequence[Any]) -> None:
    paths = [Path(name).expanduser() for name in targets]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two outputs have the same name, so one would be lost. Give each its own file.")
    read = [os.stat(each) for each in inputs if os.path.exists(each)]
    if inputs and sys.stdin is not None and not sys.stdin.closed:
        read.append(os.fstat(0))
    for name, path in zip(targets, paths):
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(
                f"{name} cannot be written: {'it is a folder' if path.is_dir() else 'its folder does not exist'}."
            )
        if path.is_file() and any(os.path.samestat(path.stat(), each) for each in read):
            raise InputError(f"{name} is one of the inputs, and writing to it would destroy it. Choose another name.")


def _picture(result: Any, costs: dict[str, Any] | None, kind: str) -> bytes:
    import_extra("matplotlib", "plot").use("agg")
    if isinstance(result, ff.Groups):
        ax = ff.plot.groups(result)
    elif isinstance(result, ff.Scores):
        ax = ff.plot.cost(result, **costs) if costs else ff.plot.roc(result)
    elif isinstance(result, ff.Multilabel):
        ax = ff.plot.per_class(result)
    else:
        ax = ff.plot.matrix(result.confusion if isinstance(result, ff.ClassScores) else result)
    content = io.BytesIO()
    ax.figure.savefig(content, format=kind, dpi=150)  # type: ignore[union-attr]
    return content.getvalue()
