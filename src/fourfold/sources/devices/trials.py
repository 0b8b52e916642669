"""Checking the Triton kernel against PyTorch's operations.

It is compiled on the user's machine for each set of labels and types, and a faulty build would miscount in silence.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import torch

# Whether each build miscounted its first batch. That stays on the device, so that nothing waits for it.
_miscounted: dict[Hashable, torch.Tensor] = {}
_trusted = True


def kernel() -> Any:
    if not _trusted or torch.version.hip or importlib.util.find_spec("triton") is None:
        return None
    from fourfold.sources.devices import triton_kernel

    return triton_kernel


def try_once(build: Hashable, miscounts: Callable[[], torch.Tensor]) -> None:
    if build not in _miscounted:
        _miscounted[build] = miscounts()


def check(builds: Iterable[Hashable]) -> None:
    """This waits for the device."""
    global _trusted
    if any(_miscounted[build].item() for build in builds):
        _trusted = False
        raise RuntimeError(
            "The Triton kernel miscounted on this GPU, so these counts are not given. Count the rows again, after "
            "reset() for an Accumulator: this process now uses PyTorch's operations. Please report it."
        )
