"""The commands. Each turns flags into one call of the library, and hands the result to `Output`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import fourfold as ff
from fourfold.cli.output import Output, show
from fourfold.errors import InputError
from fourfold.results.base import check_costs
from fourfold.results.base import merge as add_up
from fourfold.results.printing import label_text


def _begin(flags: Namespace) -> tuple[Output, dict[str, Any]]:
    """The output, checked, and the keywords that the counting functions share."""
    from fourfold.sources.files.opening import sources

    files = sources(flags.files)
    options = {name: getattr(flags, name) for name in ("labels", "ignore", "missing", "case", "encoding", "sheet")}
    return Output(flags, files), options | {"data": files, "weights": flags.weight, "counts": flags.count}


def _costs(flags: Namespace) -> dict[str, Any] | None:
    if flags.cost_fp is None and flags.cost_fn is None:
        return None
    if flags.cost_fp is None or flags.cost_fn is None:
        raise InputError("Give both --cost-fp and --cost-fn.")
    check_costs(fp=flags.cost_fp, fn=flags.cost_fn)
    return {"fp": flags.cost_fp, "fn": flags.cost_fn}


def _deliver(out: Output, result: Any, flags: Namespace, **options: Any) -> None:
    costs = _costs(flags)
    out.deliver(out.report_on(result, cost_fp=flags.cost_fp, cost_fn=flags.cost_fn, **options), result, costs)


def report(flags: Namespace) -> None:
    out, options = _begin(flags)
    result: Any
    if flags.score is None:
        if flags.threshold is not None or flags.grid is not None:
            raise InputError("--threshold and --grid apply to scores. Name their column with --score.")
        if flags.positive is None:
            result = ff.confusion(flags.actual, flags.predicted, by=flags.by, **options)
        else:
            result = ff.binary(flags.actual, flags.predicted, positive=flags.positive, by=flags.by, **options)
        return _deliver(out, result, flags)
    if flags.predicted is not None and (flags.threshold is not None or flags.by or flags.save):
        raise InputError("With --threshold, --by or --save, give either --predicted or --score.")
    options["positive"] = flags.positive
    result = ff.scores(flags.actual, flags.score, thresholds=flags.grid, by=flags.by, **options)
    if flags.predicted is None:
        return _deliver(out, result, flags, threshold=flags.threshold)
    from fourfold.reporting.scores import ScoresView

    costs = (flags.cost_fp, flags.cost_fn) if _costs(flags) else None
    view = ScoresView(result, flags.level, costs=costs, predicted=ff.binary(flags.actual, flags.predicted, **options))
    return out.deliver(ff.Report(view, flags.level, flags.all, flags.require), result, _costs(flags))


def counts(flags: Namespace) -> None:
    _deliver(Output(flags), ff.Counts(tp=flags.tp, fp=flags.fp, fn=flags.fn, tn=flags.tn), flags)


def threshold(flags: Namespace) -> None:
    out, options = _begin(flags)
    costs, limits = _costs(flags), _limits(flags.subject_to)
    if (costs is None) == (flags.best is None) or (flags.subject_to and flags.best is None):
        raise InputError("Say how to choose: either --cost-fp with --cost-fn, or --best with any --subject-to.")
    scores = ff.scores(flags.actual, flags.score, positive=flags.positive, thresholds=flags.grid, **options)
    if costs:
        costs["prevalence"] = flags.prevalence
        choice = scores.cheapest(**costs)
    else:
        choice = scores.best(flags.best, at_least=limits[">="], at_most=limits["<="], prevalence=flags.prevalence)
    out.deliver(out.report_on(choice), scores, costs)


def _limits(rules: list[str]) -> dict[str, dict[str, float]]:
    from fourfold.reporting.gate import parse

    limits: dict[str, dict[str, float]] = {">=": {}, "<=": {}}
    for rule in map(parse, rules):
        if rule.comparison not in limits or rule.every_group or rule.average or rule.label or rule.end:
            raise InputError(
                f"--subject-to takes a metric, >= or <=, and a number, as in 'precision>=0.9'; got {rule.text!r}."
            )
        bounds = limits[rule.comparison]
        bounds[rule.metric] = (max if rule.comparison == ">=" else min)(rule.bound, bounds.get(rule.metric, rule.bound))
    return limits


def compare(flags: Namespace) -> None:
    out, options = _begin(flags)
    options |= {"positive": flags.positive, "level": flags.level, "by": flags.by}
    metric = flags.metric.lower()
    average, _, name = metric.replace(" ", "_").partition("_")
    if average in ("macro", "micro", "weighted"):
        metric, options["average"] = name, average
    if metric in ("roc_auc", "auc"):
        if flags.also or "average" in options:
            raise InputError(
                "ROC AUC compares two models at a time, on one positive label. Leave out --also and the average."
            )
        result = ff.compare_scores(flags.actual, flags.a, flags.b, **options)
    elif flags.also:
        result = ff.compare_many(flags.actual, [flags.a, flags.b, *flags.also], metric, **options)
    else:
        result = ff.compare(flags.actual, flags.a, flags.b, metric, **options)
    out.deliver(out.report_on(result), result)


def merge(flags: Namespace) -> None:
    out = Output(flags, flags.saved)
    result = add_up([ff.load(path) for path in flags.saved])
    whole = getattr(result, "overall", result)
    spelled = {label_text(label): label for label in getattr(whole, "labels", None) or [getattr(whole, "positive", "")]}
    _deliver(out, result, flags, positive=spelled.get(flags.positive, flags.positive), threshold=flags.threshold)


def metrics(flags: Namespace) -> None:
    from fourfold.reporting.glossary import glossary

    show(glossary(flags.format))
