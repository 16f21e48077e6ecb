"""Converts the arguments that do not already have their parameter's type and layout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from othala._errors import ArgumentError


def convert(value: object, dtype: str, rank: int, subject: str) -> NDArray[Any]:
    """A dense array with the numbers of `value`, or an error about `subject`.

    Python's floats have no width of their own, so they are rounded, as literals are. Every other
    number must stay exactly what it is.
    """
    refuse_masks(value, subject)
    target = np.dtype(dtype)
    try:
        source = _numbers(value, target)
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"{subject}: {cause}") from None
    if isinstance(value, list | tuple) and source.size == 0 and source.ndim < rank:
        source = source.reshape(source.shape + (0,) * (rank - source.ndim))
    if source.ndim != rank:
        raise ArgumentError(
            f"{subject}: expected {_describe(rank)}, found {_describe(source.ndim)}"
        )
    rounds = source.dtype.kind == target.kind == "f" and isinstance(value, float | list | tuple)
    with np.errstate(all="ignore"):
        try:
            converted = source.astype(target, order="C")
        except (OverflowError, ValueError):
            raise ArgumentError(f"{subject}: a number is outside the range of {target}") from None
        if source.dtype == target:
            return converted
        lost = np.isinf(converted) & ~np.isinf(source) if rounds else _changed(source, converted)
    if lost.any():
        raise ArgumentError(
            f"{subject}: converting to {target} would change {source[lost].flat[0]}; "
            f"if that is intended, convert it first, as with `.astype(numpy.{target})`"
        )
    return converted


def refuse_masks(value: object, subject: str) -> None:
    """The memory of a masked array also holds the elements that are masked."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ArgumentError(f"{subject}: it has masked elements; use `.filled` or `.compressed`")


def _numbers(value: object, target: np.dtype[Any]) -> NDArray[Any]:
    source = np.asarray(memoryview(value) if isinstance(value, bytes) else value)
    if source.dtype.kind == "O" and all(isinstance(it, int | float) for it in source.flat):
        return source
    if source.dtype.kind not in "biuf":
        found = source.dtype if isinstance(value, np.ndarray) else f"{value!r:.60}"
        raise TypeError(f"expected real numbers, found {found}")
    # NumPy makes floats of some lists of large integers, which loses their last digits.
    if source.dtype.kind == "f" and target.kind != "f" and isinstance(value, list | tuple):
        return np.array(value, dtype=object)
    return source


def _changed(source: NDArray[Any], converted: NDArray[Any]) -> NDArray[np.bool_]:
    # A comparison alone misses rounded integers, and a round trip alone misses a change of sign.
    differs = (converted != source) | (converted.astype(source.dtype) != source)
    if converted.dtype.kind == "f":
        differs &= ~np.isnan(converted)
    return np.asarray(differs)


def _describe(rank: int) -> str:
    return f"a {rank}-dimensional array" if rank else "a scalar"
