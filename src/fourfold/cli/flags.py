"""The options that several commands share."""

import csv
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from fourfold.errors import InputError


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


class Missing(StrEnum):
    error = "error"
    drop = "drop"
    keep = "keep"


class Case(StrEnum):
    fold = "fold"
    exact = "exact"


def _reading(*names: str, about: str, metavar: str | None = None) -> Any:
    return Option(*names, help=about, metavar=metavar, rich_help_panel="Reading", show_default=False)


def _output(*names: str, about: str, metavar: str | None = None) -> Any:
    return Option(*names, help=about, metavar=metavar, rich_help_panel="Output", show_default=False)


def column(about: str, *names: str) -> Any:
    return Option(*names, help=about, metavar="COL", show_default=False)


Files = Annotated[
    list[str],
    Argument(metavar="FILE...", help="CSV, TSV, Parquet, JSON Lines or xlsx; gzip; a folder of parts; or - for standard input."),
]
Actual = Annotated[str | None, column("The column of true labels, if it has no usual name.")]
Positive = Annotated[str | None, Option(metavar="LABEL", help="The label to find. All others are negative.")]
By = Annotated[list[str] | None, column("Break the results down by this column. Repeatable.")]
CostFp = Annotated[float | None, Option(metavar="COST", help="What a false alarm costs.")]
CostFn = Annotated[float | None, Option(metavar="COST", help="What a miss costs.")]
Grid = Annotated[
    int | None, Option(metavar="N", help="Count at only N thresholds from 0 to 1, in constant memory.", min=2)
]

Weight = Annotated[str | None, _reading(about="The column of row weights.", metavar="COL")]
Count = Annotated[str | None, _reading(about="The column that says how many rows each row stands for.", metavar="COL")]
Labels = Annotated[str | None, _reading(about="The labels in order, with commas between. Others are refused.", metavar="A,B")]
Ignore = Annotated[list[str] | None, _reading(about="Leave out rows with this actual label. Repeatable.", metavar="LABEL")]
OnMissing = Annotated[Missing, _reading(about="For missing labels: refuse (the default), drop the row, or keep it as wrong.")]
OnCase = Annotated[Case | None, _reading(about="Whether labels that differ only in letter case are one (fold) or two (exact).")]
Encoding = Annotated[str | None, _reading(about="The text's encoding, if not UTF-8.", metavar="NAME")]
Sheet = Annotated[str | None, _reading(about="The workbook's sheet.", metavar="NAME")]

InFormat = Annotated[Format | None, _output("--format", about="By default text, or what the name of --output says.")]
OutputFile = Annotated[str | None, _output("--output", "-o", about="Write the report here.", metavar="FILE")]
Plot = Annotated[str | None, _output(about="Save a picture, as .png, .svg or .pdf.", metavar="FILE")]
Save = Annotated[str | None, _output(about="Save the counts, for `fourfold merge`.", metavar="FILE")]
Require = Annotated[list[str] | None, _output(about="Exit with 1 unless this holds, as in 'recall>=0.9'. Repeatable.", metavar="RULE")]
Level = Annotated[float, _output(about="The confidence level of intervals; 0.95 by default.", metavar="SHARE")]
Full = Annotated[bool, _output("--all", about="List every class, confused pair and group.")]


def reading_options(flags: dict[str, Any]) -> dict[str, Any]:
    """The keywords of the counting functions, from a command's flags."""
    try:
        labels = None if flags["labels"] is None else next(csv.reader([flags["labels"]], skipinitialspace=True), [])
    except csv.Error:
        raise InputError("--labels takes one line of labels, with commas between.") from None
    options = {name: flags[name] for name in ("ignore", "missing", "case", "encoding", "sheet")}
    return options | {"labels": labels, "weights": flags["weight"], "counts": flags["count"]}
