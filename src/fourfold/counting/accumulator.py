"""Counting batch by batch, in a training or evaluation loop."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Label
from fourfold.counting import rules
from fourfold.counting.class_scores import in_label_order, score_matrix
from fourfold.counting.matrices import positive_of, results_of
from fourfold.counting.options import Options, request_for
from fourfold.counting.scoring import ScoresMaker, grid_of
from fourfold.errors import InputError, import_extra
from fourfold.kernels import staging
from fourfold.kernels.tally import tally
from fourfold.results.base import Origin
from fourfold.results.matrix import ConfusionMatrix
from fourfold.sources import batches, memory
from fourfold.sources.columns import unwrapped
from fourfold.sources.request import Reading, Request

_MOST_PENDING = 256


class Accumulator:
    """`update` with each batch, then `result` gives what one call on all the rows would.

    That is a `ConfusionMatrix`; `Counts` with `positive`; or `Scores` with `thresholds`, a grid as in `scores`.
    top_class: `predicted` has a score for each of `labels` along axis 1, and the highest is the prediction.
    labels, ignore, missing, flatten: as in `confusion`.

    With whole-number `labels`, batches on a GPU are counted there without waiting for it, so a bad value in
    one is raised by `result`. Any other bad batch is refused by `update`, and leaves the counts as they were.
    """

    def __init__(
        self,
        *,
        labels: Iterable[Label] | None = None,
        ignore: Any = None,
        missing: Literal["error", "drop", "keep"] = "error",
        flatten: bool = False,
        top_class: bool = False,
        positive: Label = None,
        thresholds: Any = None,
    ) -> None:
        grid = grid_of(thresholds)
        if top_class and grid is not None:
            raise InputError(
                "top_class=True takes a score for each class, and thresholds= one score a row. Choose one."
            )
        options: Options = {"labels": labels, "ignore": ignore, "missing": missing, "flatten": flatten}
        second = {"predicted" if grid is None else "score": None}
        given, scores = ({"actual": None, **second}, None) if grid is None else ({"actual": None}, second)
        self._request = request_for(given, None, options, scores, grid)
        self._missing, self._top_class, self._positive = missing, top_class, positive
        declared = self._request.labels
        self._whole_labels = bool(declared) and all(isinstance(k, int) and abs(k) < 2**63 for k in declared or ())
        self._label_array = np.array(declared or (), np.int64 if self._whole_labels else object)
        if positive is not None and self._request.labels is not None:
            label_rules.choose_positive(label_rules.plain(positive), self._request.labels, True)
        self.reset()

    def reset(self) -> None:
        self._readings: list[Reading] = []
        self._cells = self._folded_cells = 0
        self._origin = Origin(independent=not self._request.flatten)
        self._seen: set[Label] = set()
        self._stage: staging.Stage | None = None
        self._on_device: dict[Any, Any] = {}

    def update(self, actual: Any, predicted: Any, weights: Any = None) -> None:
        """Add a batch of any kind of column."""
        torch = sys.modules.get("torch")
        if torch and isinstance(actual, torch.Tensor) and isinstance(predicted, torch.Tensor):
            if not (actual.is_cpu and predicted.is_cpu):
                if self._update_on_device(torch, actual, predicted, weights):
                    return
            elif self._stage is not None:
                try:
                    actual, predicted = actual.numpy(), predicted.numpy()
                except (TypeError, RuntimeError):
                    actual, predicted = unwrapped(actual, "actual", False), unwrapped(predicted, "predicted", False)
        if self._top_class:
            predicted = self._top_classes(in_label_order(actual, predicted, self._request.labels))
        stage = self._stage if weights is None else None
        if stage and (stage.append(actual, predicted) or self._staged_on_second_try(stage, actual, predicted)):
            return
        request = self._request_of(actual, predicted, weights)
        self._add(request, memory.read(request))

    def _staged_on_second_try(self, stage: staging.Stage, actual: Any, predicted: Any) -> bool:
        if not (type(actual) is type(predicted) is np.ndarray and actual.shape == predicted.shape and actual.ndim):
            return False
        if not self._request.flatten and actual.shape[1:] not in ((), (1,)):
            return False
        columns = actual.reshape(-1), predicted.reshape(-1)
        if stage.append(*columns):
            return True
        self._drain_stage()
        return stage.append(*columns)

    def _request_of(self, actual: Any, predicted: Any, weights: Any) -> Request:
        shared = self._request
        given = dict(zip(shared.given, (actual, predicted)))
        if weights is not None:
            given["weights"] = weights
        measure = None if weights is None else "weights"
        return Request(given, 0, shared.scores, measure, shared.flatten, shared.grid, shared.labels, shared.ignore)

    def _top_classes(self, scores: Any) -> Any:
        scores, labels = unwrapped(scores, "predicted", True), self._request.labels
        if not len(scores):
            return []
        classes = labels or range(np.shape(scores)[1] if np.ndim(scores) > 1 else 2)
        top = score_matrix(scores, classes, "predicted", self._request.flatten).argmax(axis=1)
        return top if labels is None else self._label_array[top]

    def _add(self, request: Request, reading: Reading) -> None:
        """Nothing changes until every check has passed."""
        labelled = rules.apply(request, reading, self._missing, allow_empty=True)
        if self._stage is None or not self._seen.issuperset(labelled.labels):
            self._admit(labelled.labels)
        reading, (ignored, dropped, _) = labelled.reading, labelled.origin
        reading.locate = None
        if ignored or dropped:
            self._origin = self._origin._replace(
                ignored=self._origin.ignored + ignored, dropped=self._origin.dropped + dropped
            )
        self._readings.append(reading)
        self._cells += len(reading.tally.codes[0]) + 200
        if self._cells > 2 * self._folded_cells + 200 * _MOST_PENDING:
            self._readings = [batches.folded(self._request, self._readings)]
            self._cells = self._folded_cells = len(self._readings[0].tally.codes[0])

    def _admit(self, labels: tuple[Label, ...]) -> None:
        if self._request.labels is None and not self._seen.issuperset(labels):
            earlier = [label for label, _ in zip(self._seen, range(2))]
            label_rules.check_one_family({"an earlier batch": earlier, "this one": labels}, "Convert them to one type.")
            if len(self._seen) + len(set(labels) - self._seen) > label_rules.MOST_LABELS:
                raise batches.too_many_values("actual with predicted", False)
        self._seen.update(labels)
        # Staged rows must never be refused later, as they would be if ignore= had "255" for 255.
        whole = all(label is None or isinstance(label, int) for label in (*labels[:2], *self._request.ignore))
        if self._stage is None and self._request.grid is None and whole and labels and labels[0] is not None:
            self._stage = staging.Stage(self._allowed())

    def _allowed(self) -> Any:
        request, both = self._request, staging.AS_ACTUAL | staging.AS_PREDICTED
        allowed = np.full(staging.SPAN, both if request.labels is None else 0, np.uint8)
        for labels, bits in ((request.labels or (), both), (request.ignore, staging.AS_ACTUAL)):
            places = [label - staging.LOWEST for label in labels if isinstance(label, int)]
            allowed[[place for place in places if 0 <= place < staging.SPAN]] |= bits
        return allowed

    def _drain_stage(self) -> None:
        if self._stage is not None and self._stage.used:
            self._add(self._request, Reading(tally([*self._stage.drain()]), list(self._request.given)))

    def _update_on_device(self, torch: Any, actual: Any, predicted: Any, weights: Any) -> bool:
        """False where the labels are not known in advance, so that the batch has to be looked at."""
        from fourfold.sources import devices

        request = self._request
        if self._top_class:
            predicted = devices.top_classes(predicted, request.labels if self._whole_labels else None, request)
            if predicted is None:
                return False
        given = self._request_of(actual, predicted, None if weights is None else torch.as_tensor(weights))
        if not devices.can_sum(given) and not self._top_class:
            return False
        columns = devices.aligned(list(given.given), list(given.given.values()), request.flatten, request.keys)
        counter = self._on_device.get(columns[0].device)
        if counter is None:
            binary = request.labels is None and request.grid is not None and self._positive is None
            labels = (-1, 0, 1) if binary else request.labels if self._whole_labels else None
            if labels is None or not devices.fits(labels, request.grid):
                if self._top_class:
                    self._add(given, devices.check_top_classes(memory.read(given)))
                return self._top_class
            counter = self._on_device[columns[0].device] = devices.DeviceCounter(
                labels, request.ignore, request.grid, columns[0].device
            )
        counter.add(columns[0], columns[1], columns[2] if weights is not None else None)
        return True

    def _settled(self) -> Accumulator:
        """A copy with everything on the host and checked."""
        self._drain_stage()
        other = object.__new__(Accumulator)
        other.__dict__ = self.__dict__ | {"_readings": list(self._readings), "_seen": set(self._seen), "_on_device": {}}
        for counter in self._on_device.values():
            from fourfold.sources.devices import check_top_classes

            other._add(self._request, check_top_classes(counter.reading()))
        other._stage = None
        return other

    def __getstate__(self) -> dict[str, Any]:
        return self._settled().__dict__

    def result(self, *, all_ranks: bool = False, group: Any = None) -> Any:
        """The result so far; counting can go on afterwards.

        all_ranks: the sum over every rank of `torch.distributed`, or of its `group`. Each rank must call this.
        """
        parts = self._of_all_ranks(group) if all_ranks or group is not None else [self._settled()]
        origin = Origin.of_all(parts)  # type: ignore[arg-type]
        readings = [reading for part in parts for reading in part._readings]
        rules.check_not_empty(sum(len(reading.tally.codes[0]) for reading in readings), origin, None)
        reading = batches.folded(self._request, readings)
        request = self._request_of(None, None, reading.tally.weights)
        labelled = rules.apply(request, reading, self._missing)
        labelled.origin = origin
        if request.grid is None and self._positive is None:
            return results_of(labelled, 0, 2, ConfusionMatrix)
        positive = positive_of(labelled, self._positive, {"labels": request.labels})
        if request.grid is None:
            return results_of(labelled, 0, 2, ConfusionMatrix)._binary(positive)
        return ScoresMaker(labelled, positive, request.grid)(None, origin)

    def _of_all_ranks(self, group: Any) -> list[Accumulator]:
        distributed = import_extra("torch.distributed", "torch")
        if not (distributed.is_available() and distributed.is_initialized()):
            return [self._settled()]
        try:
            own: Accumulator | InputError = self._settled()
        except InputError as error:
            # Sent on and raised everywhere, because the other ranks would otherwise wait for ever.
            own = error
        parts: list[Any] = [None] * distributed.get_world_size(group)
        distributed.all_gather_object(parts, own, group)
        for rank, part in enumerate(parts):
            if isinstance(part, InputError):
                raise InputError(f"On rank {rank}: {part}")
        return parts
