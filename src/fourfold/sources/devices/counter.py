"""A table of counts that lives on a device, and is added to without ever waiting for the device."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch

from fourfold.aliases import Array, Label
from fourfold.kernels.tally import Tally
from fourfold.sources import batches, memory
from fourfold.sources.columns import one_dimensional
from fourfold.sources.devices import trials
from fourfold.sources.request import Reading

MOST_CELLS = 1 << 27
_WHOLE = frozenset([torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64])
# A batch this long fills some of the kernel's blocks and leaves one partly filled.
_TRIAL_ROWS = (1 << 15) + 16
# A double's square can leave a double's range, so squares are summed at three scales and one is chosen later.
_SCALES = (1.0, 2.0**600, 2.0**-600)


def is_whole(tensor: Any) -> bool:
    return tensor.dtype in _WHOLE


def aligned(names: Sequence[str], tensors: Sequence[Any], flatten: bool, keys: int) -> list[Any]:
    """One-dimensional tensors of one length on one device, under the same rule on shapes as any other column."""
    first = tensors[0]
    if all(
        t.ndim == 1 and t.shape == first.shape and t.device == first.device and not t.requires_grad for t in tensors
    ):
        return list(tensors)
    shapes = [tuple(tensor.shape) or (0,) for tensor in tensors]
    if flatten and any(len(shape) > 1 for shape in shapes):
        memory.check_same_shape(names, shapes)
    columns = [one_dimensional(t.detach(), name, flatten, k >= keys) for k, (name, t) in enumerate(zip(names, tensors))]
    memory.check_same_length(names, [shape[0] for shape in shapes])
    device = next((tensor.device for tensor in tensors if not tensor.is_cpu), first.device)
    return [column.to(device, non_blocking=True) for column in columns]  # type: ignore[attr-defined]


def on_device(values: Any, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    return torch.tensor(values, dtype=dtype).to(device, non_blocking=True)


class Sums:
    """Rows in each cell; and for the rows that came with weights, those and their squares."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.rows = torch.zeros(size, dtype=torch.int64, device=device)
        self._weighted: torch.Tensor | None = None

    def add(self, cells: torch.Tensor, weights: torch.Tensor | None) -> None:
        self.rows.index_add_(0, cells, self.rows.new_ones(1).expand(len(cells)))
        if weights is None:
            return
        weights = weights.double()
        if self._weighted is None:
            self._weighted = weights.new_zeros(2 + len(_SCALES), len(self.rows))
            self._lightest, self._heaviest = weights.new_zeros(()), weights.new_zeros(())
        terms = [torch.ones_like(weights), weights, *((weights * scale) ** 2 for scale in _SCALES)]
        self._weighted.index_add_(1, cells, torch.stack(terms))
        self._lightest = torch.minimum(self._lightest, weights.min())
        self._heaviest = torch.maximum(self._heaviest, weights.max())

    def bad_weight(self) -> float | None:
        ends = () if self._weighted is None else (self._lightest.item(), self._heaviest.item())
        return next((end for end in ends if not 0 <= end < math.inf), None)

    def of(self, cells: torch.Tensor) -> tuple[Array, Array | None, Array | None]:
        """Rows, weights and norms on the host. Beside weighted rows, a plain row has weight 1."""
        rows = self.rows[cells].cpu().numpy()
        if self._weighted is None:
            return rows, None, None
        weighted_rows, weights, *squares = self._weighted[:, cells].cpu().numpy()
        heaviest, plain = self._heaviest.item(), rows - weighted_rows
        scale = 1 if heaviest < 1e-100 else 2 if heaviest > 1e100 else 0
        return rows, weights + plain, np.hypot(np.sqrt(squares[scale]) / _SCALES[scale], np.sqrt(plain))


class DeviceCounter:
    """Counts actual labels against predicted ones, or against scores on a grid.

    Each side has a place for each label, then for a missing one and for a stray, which is any other value;
    the actual side has one more, for ignored rows. One stray of each side is kept, to be named later.
    """

    def __init__(
        self, labels: Sequence[int], ignore: Sequence[Label], grid: Array | None, device: torch.device
    ) -> None:
        self.labels, self.grid, self.device = sorted(map(int, labels)), grid, device
        self._ignore = [label for label in ignore if label is None or isinstance(label, (int, float))]
        self._size = len(self.labels)
        self._width = (self._size if grid is None else len(grid) + 1) + 2
        self._sums = Sums((self._size + 3) * self._width, device)
        self._whole_strays = torch.zeros(2, dtype=torch.int64, device=device)
        self._float_strays: list[Any] = [None, None]
        self._booleans = True
        self._consecutive = self.labels[-1] - self.labels[0] == self._size - 1
        self._sorted = None if self._consecutive else on_device(self.labels, torch.int64, device)
        self._thresholds: dict[torch.dtype, torch.Tensor] = {}
        self._launch: Callable[[torch.Tensor, torch.Tensor], None] | None = None
        self._builds: set[Hashable] = set()
        if device.type == "cuda":
            self.use_triton()

    def use_triton(self) -> None:
        whole = [label for label in self._ignore if isinstance(label, int)]
        small = all(abs(label) < 2**30 for label in (self.labels[0], self.labels[-1], *whole))
        if self.grid is None and self._consecutive and small and len(whole) <= 1 and (kernel := trials.kernel()):
            ignored = whole[0] if whole else None
            self._launch = kernel.launcher(self._sums.rows, self._whole_strays, self.labels[0], self._size, ignored)

    def add(self, actual: torch.Tensor, predicted: torch.Tensor, weights: torch.Tensor | None) -> None:
        if not actual.shape[0]:
            return
        self._booleans = (
            self._booleans and actual.dtype == torch.bool and (self.grid is not None or predicted.dtype == torch.bool)
        )
        if self._launch and weights is None and actual.dtype in _WHOLE and predicted.dtype in _WHOLE:
            actual, predicted = actual.contiguous(), predicted.contiguous()
            long = actual.shape[0] >= _TRIAL_ROWS
            build = self.device, self.labels[0], self._size, *self._ignore, actual.dtype, predicted.dtype, long
            if build not in self._builds:
                trials.try_once(build, lambda: self._miscounts(actual[:_TRIAL_ROWS], predicted[:_TRIAL_ROWS]))
                self._builds.add(build)
            self._launch(actual, predicted)
        else:
            self._add_by_operations(actual, predicted, weights)

    def _miscounts(self, actual: torch.Tensor, predicted: torch.Tensor) -> torch.Tensor:
        """Whether the kernel and the operations differ on these rows, other than in how they file ignored ones."""
        trial = DeviceCounter(self.labels, self._ignore, None, self.device)
        trial._add_by_operations(actual, predicted, None)
        table = trial._sums.rows.neg_()
        trial.use_triton()
        if trial._launch:
            trial._launch(actual, predicted)
        return table[: -self._width].any() | (table[-self._width :].sum() != 0)

    def _add_by_operations(self, actual: torch.Tensor, predicted: torch.Tensor, weights: torch.Tensor | None) -> None:
        ignored = torch.zeros_like(actual, dtype=torch.bool)
        for label in self._ignore:
            ignored |= actual.isnan() if label is None else self._widened(actual) == label
        rows = self._places(actual, 0, ignored).masked_fill(ignored, self._size + 2)
        columns = self._places(predicted, 1, ignored) if self.grid is None else self._steps(predicted)
        self._sums.add(rows * self._width + columns, weights)

    @staticmethod
    def _widened(column: torch.Tensor) -> torch.Tensor:
        """PyTorch would wrap or round a label to the column's own type before comparing."""
        return column.long() if is_whole(column) else column.float() if column.is_mps else column.double()

    def _places(self, column: torch.Tensor, side: int, ignored: torch.Tensor) -> torch.Tensor:
        column = self._widened(column)
        whole = column.long()
        if self._sorted is None:
            places = (whole - self.labels[0]).clamp(0, self._size - 1)
            known = (places + self.labels[0] == whole) & (whole == column)
        else:
            places = torch.searchsorted(self._sorted, whole.contiguous()).clamp(max=self._size - 1)
            known = (self._sorted[places] == whole) & (whole == column)
        missing = column.isnan()
        self._keep_stray(column, ~(known | missing | ignored), side)
        return places.masked_fill(~known, self._size + 1).masked_fill(missing, self._size)

    def _keep_stray(self, column: torch.Tensor, stray: torch.Tensor, side: int) -> None:
        found, first = stray.max(dim=0, keepdim=True)
        example = column.gather(0, first)
        if is_whole(column):
            self._whole_strays[side : side + 1] = torch.where(found, example, self._whole_strays[side : side + 1])
        else:
            earlier = self._float_strays[side]
            self._float_strays[side] = torch.where(found, example, math.nan if earlier is None else earlier)

    def _steps(self, scores: torch.Tensor) -> torch.Tensor:
        """How many thresholds each score reaches, with the thresholds rounded as on the host."""
        assert self.grid is not None
        if scores.dtype not in (torch.float16, torch.float32, torch.float64):
            scores = scores.float() if scores.is_floating_point() else scores.double()
        if scores.dtype not in self._thresholds:
            rounded = batches.thresholds_for(np.dtype(f"f{scores.itemsize}"), self.grid)
            self._thresholds[scores.dtype] = torch.from_numpy(rounded).to(self.device, non_blocking=True)
        steps = torch.bucketize(scores.contiguous(), self._thresholds[scores.dtype], right=True)
        return steps.masked_fill(scores.isnan(), self._width - 2).masked_fill(scores == math.inf, self._width - 1)

    def _stray(self, side: int) -> Label:
        example = math.nan if self._float_strays[side] is None else self._float_strays[side].item()
        return self._whole_strays[side].item() if math.isnan(example) else example

    def saw_strays(self) -> bool:
        table = self._sums.rows.view(-1, self._width)
        return bool(table[-2].any() | table[:-1, -1].any())

    def reading(self) -> Reading:
        """Everything counted so far. This waits for the device."""
        trials.check(self._builds)
        names = ["actual", "predicted" if self.grid is None else "score", "weights"]
        if (weight := self._sums.bad_weight()) is not None:
            batches.check_weights(np.array([weight]), "weights", batches.nowhere)
        cells = self._sums.rows.nonzero()[:, 0]
        rows, weights, norms = self._sums.of(cells)
        actual, predicted = (codes.astype(np.int32) for codes in np.divmod(cells.cpu().numpy(), self._width))
        labels = [*(bool(label) if self._booleans and label in (0, 1) else label for label in self.labels), None]
        ignored = self._ignore[0] if self._ignore else None
        values: list[Sequence[Label]] = [[*labels, self._stray(0), ignored], [*labels, self._stray(1)]]
        if self.grid is None:
            whole = Reading(Tally(values, [actual, predicted], rows, weights, norms), names)
        else:
            scores = np.append(batches.floors(self.grid), [math.nan, math.inf])[predicted]
            batches.check_scores(scores, "score", batches.nowhere, rows)
            whole = Reading(Tally(values[:1], [actual], rows, weights, norms), names, [scores], [scores.dtype])
        return batches.kept(whole)
