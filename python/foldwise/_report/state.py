"""The versioned state of a report, and its file.

Apart from the user's own estimators, scorers, splitter and data, the state holds only built-in
containers, numbers, strings and arrays. No internal class is named in it, so any can be renamed.
"""

import os
import pickle
from pathlib import Path
from typing import Any, TypedDict
from uuid import uuid4

import cloudpickle

from .._types import Array, CrossValidator, Data, Scorer

STATE_VERSION = 1

type FilePath = str | os.PathLike[str]


class DataState(TypedDict):
    X: Data
    y: Data
    groups: Data | None
    sample_weight: Array | None
    # The outer splitter if it splits by time, because nested searches must then do so too.
    time_splitter: CrossValidator | None
    # None for a container that has no checksum.
    X_checksum: int | None


class ReportState(TypedDict):
    version: int
    data: DataState
    # By the name that the report shows.
    scorers: dict[str, Scorer]
    # The fields of a `SplitSummary`.
    splits: dict[str, Any]
    # The fields of each `ModelResult`, by model name.
    models: dict[str, dict[str, Any]]


def check_state_version(state: object) -> None:
    if not isinstance(state, dict) or "version" not in state:
        raise ValueError(f"Expected a saved foldwise report, got {type(state).__name__}.")
    if state["version"] != STATE_VERSION:
        raise ValueError(
            f"This report has format version {state['version']!r}, and this release of foldwise "
            f"reads up to version {STATE_VERSION}. Upgrade foldwise to open it."
        )


def write_state(state: ReportState, path: FilePath) -> None:
    """Replace the file at `path` atomically."""
    target = Path(path).expanduser().resolve()
    temporary = target.with_name(f".{uuid4().hex}.part")
    try:
        with temporary.open("xb") as file:
            # Unlike pickle, cloudpickle stores lambdas and the classes defined in a notebook.
            cloudpickle.dump(state, file)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def read_pickle(path: FilePath) -> Any:
    with Path(path).expanduser().open("rb") as file:
        try:
            return pickle.load(file)
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{file.name!r} is not a saved report, or is truncated.") from error
