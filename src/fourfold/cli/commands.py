"""The commands. Each turns flags into one call of the library, and hands the result to `Output`."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import fourfold as ff
from fourfold.cli import flags as f
from fourfold.cli.output import Output, show
from fourfold.errors import InputError
from fourfold.sources.files.opening import sources

app = typer.Typer(
    help="How good is your classifier? Start with: fourfold report predictions.csv",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(wanted: bool) -> None:
    if wanted:
        show(f"fourfold {ff.__version__}\n")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    pass


def _begin(flags: dict[str, Any]) -> tuple[Output, dict[str, Any]]:
    files = sources(flags["files"])
    return Output(flags, files), f.reading_options(flags) | {"data": files}


def _costs(fp: float | None, fn: float | None) -> dict[str, Any] | None:
    if (fp is None) != (fn is None):
        raise InputError("Give both --cost-fp and --cost-fn.")
    return None if fp is None else {"fp": fp, "fn": fn}


@app.command()
def report(
    files: f.Files,
    actual: f.Actual = None,
    predicted: Annotated[str | None, f.column("The column of predicted labels, if it has no usual name.")] = None,
    score: Annotated[str | None, f.column("A column of scores, higher for the positive label.")] = None,
    positive: f.Positive = None,
    threshold: Annotated[float | None, Option(metavar="T", help="Flag scores of T or more.")] = None,
    by: f.By = None,
    cost_fp: f.CostFp = None,
    cost_fn: f.CostFn = None,
    grid: f.Grid = None,
    weight: f.Weight = None,
    count: f.Count = None,
    labels: f.Labels = None,
    ignore: f.Ignore = None,
    missing: f.OnMissing = f.Missing.error,
    case: f.OnCase = None,
    encoding: f.Encoding = None,
    sheet: f.Sheet = None,
    format_: f.InFormat = None,
    output: f.OutputFile = None,
    plot: f.Plot = None,
    save: f.Save = None,
    require: f.Require = None,
    level: f.Level = 0.95,
    full: f.Full = False,
) -> None:
    """Report on a file of predictions."""
    out, options = _begin(locals())
    costs = _costs(cost_fp, cost_fn)
    if score is None and (threshold is not None or grid is not None):
        raise InputError("--threshold and --grid apply to scores. Name their column with --score.")
    if score is not None and predicted is not None:
        if threshold is not None or by or save:
            raise InputError("With --threshold, --by or --save, give either --predicted or --score.")
        from fourfold.reporting.scores import ScoresView

        scores = ff.scores(actual, score, positive=positive, thresholds=grid, **options)
        counts = ff.binary(actual, predicted, positive=positive, **options)
        view = ScoresView(scores, level, costs=costs and (costs["fp"], costs["fn"]) or None, predicted=counts)
        return out.deliver(ff.Report(view, level, full, out.require), scores, costs)
    result: Any
    if score is not None:
        result = ff.scores(actual, score, positive=positive, thresholds=grid, by=by or None, **options)
    elif positive is not None:
        result = ff.binary(actual, predicted, positive=positive, by=by or None, **options)
    else:
        result = ff.confusion(actual, predicted, by=by or None, **options)
    return out.deliver(out.report_on(result, threshold=threshold, cost_fp=cost_fp, cost_fn=cost_fn), result, costs)


def _number(text: str) -> Any:
    try:
        return int(text)
    except ValueError:
        return float(text)


def _cell(about: str) -> Any:
    return Option(parser=_number, metavar="N", help=about, show_default=False)


@app.command()
def counts(
    tp: Annotated[float, _cell("True positives: positives that were found.")],
    fp: Annotated[float, _cell("False positives: false alarms.")],
    fn: Annotated[float, _cell("False negatives: positives that were missed.")],
    tn: Annotated[float, _cell("True negatives: negatives that were left alone.")],
    cost_fp: f.CostFp = None,
    cost_fn: f.CostFn = None,
    format_: f.InFormat = None,
    output: f.OutputFile = None,
    plot: f.Plot = None,
    save: f.Save = None,
    require: f.Require = None,
    level: f.Level = 0.95,
) -> None:
    """Report on four counts that you already have."""
    out = Output(locals())
    _costs(cost_fp, cost_fn)
    result = ff.Counts(tp=tp, fp=fp, fn=fn, tn=tn)
    out.deliver(out.report_on(result, cost_fp=cost_fp, cost_fn=cost_fn), result)


@app.command()
def threshold(
    files: f.Files,
    score: Annotated[str | None, f.column("The column of scores, if it has no usual name.")] = None,
    positive: f.Positive = None,
    actual: f.Actual = None,
    cost_fp: f.CostFp = None,
    cost_fn: f.CostFn = None,
    best: Annotated[str | None, Option(metavar="METRIC", help="Choose by this metric, and not by cost.")] = None,
    subject_to: Annotated[list[str] | None, Option(metavar="RULE", help="A limit for --best, as in 'precision>=0.9'. Repeatable.")] = None,
    prevalence: Annotated[float | None, Option(metavar="SHARE", help="The share of positives expected in use.")] = None,
    grid: f.Grid = None,
    weight: f.Weight = None,
    count: f.Count = None,
    labels: f.Labels = None,
    ignore: f.Ignore = None,
    missing: f.OnMissing = f.Missing.error,
    case: f.OnCase = None,
    encoding: f.Encoding = None,
    sheet: f.Sheet = None,
    format_: f.InFormat = None,
    output: f.OutputFile = None,
    plot: f.Plot = None,
    save: f.Save = None,
    require: f.Require = None,
    level: f.Level = 0.95,
) -> None:
    """Choose the threshold whose errors cost least, or that is best by a metric."""
    out, options = _begin(locals())
    costs = _costs(cost_fp, cost_fn)
    if (costs is None) == (best is None) or (subject_to and best is None):
        raise InputError("Say how to choose: either --cost-fp with --cost-fn, or --best with any --subject-to.")
    limits = _limits(subject_to or [])
    scores = ff.scores(actual, score, positive=positive, thresholds=grid, **options)
    if costs:
        costs["prevalence"] = prevalence
        choice = scores.cheapest(**costs)
    else:
        choice = scores.best(best or "", at_least=limits[">="], at_most=limits["<="], prevalence=prevalence)
    out.deliver(out.report_on(choice), scores, costs)


def _limits(rules: list[str]) -> dict[str, dict[str, float]]:
    from fourfold.reporting.gate import parse

    limits: dict[str, dict[str, float]] = {">=": {}, "<=": {}}
    for rule in map(parse, rules):
        if rule.comparison not in limits or rule.every_group or rule.average or rule.label or rule.end:
            raise InputError(f"--subject-to takes a metric, >= or <=, and a number, as in 'precision>=0.9'; got {rule.text!r}.")
        bounds = limits[rule.comparison]
        bounds[rule.metric] = (max if rule.comparison == ">=" else min)(rule.bound, bounds.get(rule.metric, rule.bound))
    return limits


@app.command()
def compare(
    files: f.Files,
    a: Annotated[str, f.column("The first model's predictions.", "--a")],
    b: Annotated[str, f.column("The second model's. The difference is b less a.", "--b")],
    also: Annotated[list[str] | None, f.column("Another model, to compare each with the best. Repeatable.")] = None,
    actual: f.Actual = None,
    metric: Annotated[str, Option(metavar="NAME", help="Such as f1 or macro_recall; roc_auc if the columns are scores.")] = "accuracy",
    positive: f.Positive = None,
    by: f.By = None,
    weight: f.Weight = None,
    count: f.Count = None,
    labels: f.Labels = None,
    ignore: f.Ignore = None,
    missing: f.OnMissing = f.Missing.error,
    case: f.OnCase = None,
    encoding: f.Encoding = None,
    sheet: f.Sheet = None,
    format_: f.InFormat = None,
    output: f.OutputFile = None,
    require: f.Require = None,
    level: f.Level = 0.95,
    full: f.Full = False,
) -> None:
    """Say whether one model beats another on the same rows."""
    out, options = _begin(locals())
    options |= {"positive": positive, "level": level, "by": by or None}
    average, _, name = metric.replace(" ", "_").partition("_")
    if average in ("macro", "micro", "weighted"):
        metric, options["average"] = name, average
    if metric in ("roc_auc", "auc"):
        if also:
            raise InputError("ROC AUC compares two models at a time. Leave out --also.")
        result = ff.compare_scores(actual, a, b, **options)
    else:
        result = ff.compare_many(actual, [a, b, *also], metric, **options) if also else ff.compare(actual, a, b, metric, **options)
    out.deliver(out.report_on(result), result)


@app.command()
def merge(
    saved: Annotated[list[str], Argument(metavar="SAVED...", help="Files written by --save or by fourfold.save.")],
    positive: f.Positive = None,
    threshold: Annotated[float | None, Option(metavar="T", help="For saved scores: flag those of T or more.")] = None,
    cost_fp: f.CostFp = None,
    cost_fn: f.CostFn = None,
    format_: f.InFormat = None,
    output: f.OutputFile = None,
    plot: f.Plot = None,
    save: f.Save = None,
    require: f.Require = None,
    level: f.Level = 0.95,
    full: f.Full = False,
) -> None:
    """Add up saved results, and report on the sum."""
    out = Output(locals(), saved)
    from fourfold.results.base import merge as add_up
    from fourfold.results.printing import label_text

    costs = _costs(cost_fp, cost_fn)
    result = add_up([ff.load(path) for path in saved])
    whole = getattr(result, "overall", result)
    spelled = {label_text(label): label for label in getattr(whole, "labels", None) or [whole.positive]}
    chosen = None if positive is None else spelled.get(positive, positive)
    out.deliver(out.report_on(result, positive=chosen, threshold=threshold, cost_fp=cost_fp, cost_fn=cost_fn), result, costs)


@app.command()
def metrics(
    format_: Annotated[f.Format, Option("--format", help="text, json or markdown.")] = f.Format.text,
) -> None:
    """List every metric with its formula, other names and meaning."""
    from fourfold.reporting.glossary import glossary

    show(glossary(format_))
