from typing import Any

from numpy.typing import NDArray

def reached(scores: NDArray[Any], thresholds: NDArray[Any]) -> NDArray[Any]: ...
