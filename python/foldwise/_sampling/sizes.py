"""From `test_size` and `train_size` to counts."""

from math import ceil, floor
from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._inputs.parameters import is_integer

_FLOATS = (float, np.floating)
# Rounding to this many decimals removes float error: 0.07 * 100 is 7.000000000000001.
_DECIMALS = 6


def compute_split_sizes(
    total: int, train_size: Any, test_size: Any, default_test_size: float, units: str = "rows"
) -> tuple[int, int]:
    """How many of `total` units go to training and to testing.

    Shares round as floats do in scikit-learn, the test size up and the training size down.
    """
    if train_size is None and test_size is None:
        test_size = default_test_size
    n_train = _compute_count("train_size", train_size, total, units, floor)
    n_test = _compute_count("test_size", test_size, total, units, ceil)
    both_shares = isinstance(train_size, _FLOATS) and isinstance(test_size, _FLOATS)
    if train_size is None:
        n_train = total - n_test
    elif test_size is None:
        n_test = total - n_train
    if n_train + n_test > total or (both_shares and train_size + test_size > 1):
        problem = "ask for more than"
    elif n_train == 0 or n_test == 0:
        problem = f"leave the {'test' if n_train else 'training'} set empty, out of"
    else:
        return n_train, n_test
    raise ValueError(
        f"train_size={train_size} and test_size={test_size} {problem} the {total} {units}."
    )


def compute_three_sizes(
    row_count: int, train_size: Any, val_size: Any, test_size: Any
) -> dict[str, int]:
    """The row counts by argument name, each less than one row from its share where possible.

    The held-out sets round up, unless together they would take a whole row from the training set.
    """
    requested = {"val_size": val_size, "test_size": test_size}
    exact = {name: _compute_exact_size(name, size, row_count) for name, size in requested.items()}
    available = round(row_count - sum(exact.values()), _DECIMALS)
    exact_train = available
    if train_size is not None:
        exact_train = _compute_exact_size("train_size", train_size, row_count)
    held_out = {name: ceil(size) for name, size in exact.items()}
    n_train = floor(exact_train)
    if n_train <= available and n_train + sum(held_out.values()) > row_count:
        reducible = [name for name, size in exact.items() if 1 < size < held_out[name]]
        if reducible:
            # On a tie the validation set, which comes first, rounds down.
            name = min(reducible, key=lambda name: round(exact[name] % 1, _DECIMALS))
            held_out[name] -= 1
        elif not is_integer(train_size):
            n_train -= 1
    if not (0 < n_train <= row_count - sum(held_out.values()) and all(held_out.values())):
        raise ValueError(
            f"train_size={train_size}, val_size={val_size} and test_size={test_size} do not "
            f"divide {row_count} rows into three sets."
        )
    return {"train_size": n_train} | held_out


def _compute_exact_size(name: str, size: Any, row_count: int) -> float:
    """The rows that a share or a count asks for, before rounding to an integer."""
    count = _compute_count(name, size, row_count, "rows", floor)
    return count if size is None or is_integer(size) else round(float(size * row_count), _DECIMALS)


def _compute_count(name: str, size: Any, total: int, units: str, rounded: Any) -> int:
    if size is None:
        return 0
    if isinstance(size, _FLOATS):
        if 0 < size < 1:
            return int(rounded(size * total))
    elif is_integer(size) and 0 < size < total:
        return int(size)
    raise ArgumentError(
        f"{name} must be a share strictly between 0 and 1, or a positive integer below the "
        f"number of {units} ({total}), got {size!r}."
    )
