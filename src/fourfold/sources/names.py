"""Finding columns by name, whatever their case and padding, or by the names that they usually have."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from fourfold.errors import InputError, listed, shown

_USUAL = {
    "actual": "actual y_true label truth target true true_label actual_label ground_truth gold obs observed reference "
    "true_class actual_class labels actuals targets expected y",
    "predicted": "predicted y_pred prediction pred predicted_label pred_label y_hat predicted_class pred_class "
    "estimate predictions preds",
    "score": "score y_score probability prob proba y_prob y_proba scores",
}
_FLAGS = {"weights": "--weight", "counts": "--count"}
# Spaces, a byte order mark left by joining files, characters with no width, and the zeros of fixed-width exports.
_PADDING = re.compile(r"^[\s\ufeff\u200b\u2060]+|[\s\0\ufeff\u200b\u2060]+$")


def trimmed(text: str) -> str:
    if text.isascii() and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _PADDING.sub("", text))


def folded(name: Any) -> str:
    return trimmed(trimmed(str(name)).strip('"')).casefold()


def _loose(name: Any) -> str:
    return re.sub(r"[\s_.-]", "", folded(name))


def candidates(role: str, wanted: Any, header: Sequence[Any]) -> list[int]:
    """The columns that best match a name or, if none is given, a role."""
    if wanted is None:
        usual = {_loose(name) for name in _USUAL.get(role, role).split()}
        found = [position for position, name in enumerate(header) if _loose(name) in usual]
        # A bare "y" is as often a coordinate.
        return [position for position in found if _loose(header[position]) != "y"] or found
    for form in (lambda name: name, folded, _loose):
        if found := [position for position, name in enumerate(header) if form(name) == form(wanted)]:
            return found
    return []


def choose(given: Mapping[str, Any], header: Sequence[Any], where: str) -> list[int]:
    """The position of each role's column."""
    positions = []
    for role, wanted in given.items():
        if hasattr(wanted, "__len__") and not isinstance(wanted, (str, tuple)):
            raise InputError(
                f"With data=, {role} is the name of a column and not its values. Add it to the data first."
            )
        found = candidates(role, wanted, header)
        if len(found) != 1:
            raise InputError(_not_found(role, wanted, [header[position] for position in found], header, where))
        positions.append(found[0])
    return positions


def _not_found(role: str, wanted: Any, found: list[Any], header: Sequence[Any], where: str) -> str:
    role = role.partition("[")[0]
    option = f"{role}= ({_FLAGS.get(role, f'--{role}')})"
    if found and wanted is not None:
        return f"{where} has more than one column called {shown(wanted)}. Rename all but one."
    if found:
        return f"In {where}, any of {listed(found)} could be the {role} column. Choose one with {option}."
    columns = f"Its columns are {listed(header, 30)}."
    if wanted is None:
        return f"{where} has no column with a usual name for {role}. {columns} Choose one with {option}."
    return f"{where} has no column {shown(wanted)}. {columns} Choose one with {option}."


def describe(name: Any) -> str:
    return f"column {shown(trimmed(name) if isinstance(name, str) else name)}"
