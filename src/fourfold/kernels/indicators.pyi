from typing import Any

from numpy.typing import NDArray

def count_dense(
    actual: NDArray[Any],
    predicted: NDArray[Any],
    weights: NDArray[Any] | None,
    by_label: NDArray[Any],
    by_row: NDArray[Any],
) -> None: ...
def count_sparse(
    actual_starts: NDArray[Any],
    actual_labels: NDArray[Any],
    predicted_starts: NDArray[Any],
    predicted_labels: NDArray[Any],
    weights: NDArray[Any] | None,
    by_label: NDArray[Any],
    by_row: NDArray[Any],
) -> None: ...
