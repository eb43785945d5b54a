"""Finished fits on disk. docs/comparing.md has the format."""

import os
import pickle
import secrets
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path

import cloudpickle
import numpy as np
import scipy
import sklearn
from scipy import sparse
from sklearn.base import clone

from .._config import get_config
from .._core import __version__
from .._data.dataset import Dataset
from .._errors import ArgumentError
from .._randomness import get_global_state, is_globally_seeded
from .._scoring.scoring import Scores
from .._splitters.validation import IndexSplit
from .._types import Data
from .backend import OnResult
from .fingerprint import compute_fingerprint
from .options import Candidate, EvaluationOptions
from .results import ROUNDING_TOLERANCE, FitResult, FitTrace
from .scheduler import IsPending, Scheduler
from .traits import inspect_estimator, is_estimator, iter_parts

FORMAT_VERSION = 2
_PLAIN_FIELDS = ("fit_time", "score_time", "classes", "responses", "best_params")
_DIGEST_SIZE = sha256().digest_size


class _CandidateStore:
    """One candidate's files. A run that contradicts them starts a new generation beside them."""

    def __init__(self, directory: Path, split_digests: Sequence[str]) -> None:
        self._directory = directory
        self._split_digests = split_digests
        directory.mkdir(parents=True, exist_ok=True)
        markers = [path.stem.partition("-") for path in directory.glob("*-*.seed")]
        generations = [(int(n), int(seed)) for n, _, seed in markers if (n + seed).isdigit()]
        self._generation, self.seed = max(generations, default=(-1, secrets.randbits(31)))
        if not generations:
            self.start_generation()

    def start_generation(self) -> None:
        self._generation += 1
        (self._directory / f"{self._generation}-{self.seed}.seed").touch()

    def _get_path(self, split: int) -> Path:
        return self._directory / f"{self._generation}-{split}-{self._split_digests[split]}.fit"

    def load(self, candidate: int) -> list[FitResult]:
        """A file that is missing or damaged means a fit to do."""
        results = []
        for split in range(len(self._split_digests)):
            try:
                content = self._get_path(split).read_bytes()
            except FileNotFoundError:
                continue
            digest, payload = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
            if digest == sha256(payload).digest():
                stored = pickle.loads(payload)
                fields = {name: stored[name] for name in _PLAIN_FIELDS}
                fields |= {
                    name: Scores(**stored[name]) for name in ("test", "train") if stored[name]
                }
                results.append(FitResult(candidate, split, FitTrace(is_restored=True), **fields))
        return results

    def save(self, result: FitResult) -> None:
        stored = {"format": FORMAT_VERSION} | {n: getattr(result, n) for n in _PLAIN_FIELDS}
        for name, scores in (("test", result.test), ("train", result.train)):
            stored[name] = scores and asdict(scores)
        payload = cloudpickle.dumps(stored)
        with tempfile.NamedTemporaryFile(dir=self._directory, suffix=".part", delete=False) as file:
            file.write(sha256(payload).digest() + payload)
        os.replace(file.name, self._get_path(result.split))


class Checkpoint:
    def __init__(self, directory: object) -> None:
        if not isinstance(directory, (str, os.PathLike)):
            raise ArgumentError(f"checkpoint must be the path of a directory, got {directory!r}.")
        self._directory = Path(directory).expanduser()
        self._stores: list[_CandidateStore] = []
        self._split_sizes: list[int] = []

    def open(
        self,
        dataset: Dataset,
        options: EvaluationOptions,
        candidates: Sequence[Candidate],
        splits: Iterable[IndexSplit],
    ) -> list[Candidate]:
        """Returns the candidates to evaluate. Unseeded ones get a stored seed, to reproduce."""
        digests = [_hash_split(split) for split in splits]
        self._split_sizes = [sum(map(len, split.get_indices())) for split in splits]
        versions = sys.version, __version__, np.__version__, scipy.__version__, sklearn.__version__
        settings = sklearn.get_config(), get_config()["shortcuts"], options.return_train_score
        scorers = options.scoring and options.scoring.scorers
        data = dataset.X, dataset.y, dataset.groups, dataset.fit_params, dataset.score_params
        splitter_name = type(dataset.splitter).__name__
        shared = _hash("the data or scoring", (versions, settings, scorers, data, splitter_name))
        is_seeded, opened = is_globally_seeded(), []
        for candidate in candidates:
            estimator = candidate.estimator
            uses_seed = is_seeded and inspect_estimator(estimator).may_draw
            state = get_global_state()[0] if uses_seed else None
            parts = shared, estimator, candidate.fit_params, candidate.response_methods, state
            key = _hash(f"model {candidate.name or type(estimator).__name__!r}", parts)
            store = _CandidateStore(self._directory / f"v{FORMAT_VERSION}-{key}", digests)
            self._stores.append(store)
            opened.append(candidate if is_seeded else _set_missing_seeds(candidate, store.seed))
        return opened

    def resume(self, scheduler: Scheduler, is_pending: IsPending, on_result: OnResult) -> None:
        """Refits one stored result of each candidate, and restores the rest if it reproduces."""
        stored = [store.load(candidate) for candidate, store in enumerate(self._stores)]
        stored = [[r for r in each if is_pending(r.candidate, r.split)] for each in stored]
        for results in stored:
            # The split with the most rows, or the latest, is the likeliest to show a change.
            results.sort(key=lambda each: (self._split_sizes[each.split], each.split), reverse=True)
        unverified = {(each[0].candidate, each[0].split) for each in stored if each}

        def verify(result: FitResult) -> None:
            unverified.remove((result.candidate, result.split))
            results = stored[result.candidate]
            if _is_reproduced(results[0], result):
                results[0].trace = replace(result.trace, is_restored=False)
            else:
                self._stores[result.candidate].start_generation()
                results = [result]
            for each in results:
                on_result(each)

        if unverified:
            scheduler.run(lambda *pair: pair in unverified, verify)

    def save(self, result: FitResult) -> None:
        # Skipping a fit that draws from a seeded global generator would change the later fits.
        is_reproducible = not result.trace.has_drawn and result.traceback is None
        if is_reproducible and not result.trace.is_restored:
            self._stores[result.candidate].save(result)


def _hash(subject: str, value: object) -> str:
    try:
        return compute_fingerprint(value)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise ArgumentError(
            f"checkpoint cannot tell whether {subject} has changed, as part of it cannot be "
            "pickled."
        ) from error


def _hash_split(split: IndexSplit) -> str:
    digests = (sha256(indices.tobytes()).digest() for indices in split.get_indices())
    return sha256(b"".join(digests)).hexdigest()[:32]


def _set_missing_seeds(candidate: Candidate, seed: int) -> Candidate:
    estimator = clone(candidate.estimator)
    for offset, part in enumerate(iter_parts(estimator)):
        is_shuffled = is_estimator(part) or getattr(part, "shuffle", True)
        if is_shuffled and getattr(part, "__dict__", {}).get("random_state", 0) is None:
            vars(part)["random_state"] = seed + offset
    return replace(candidate, estimator=estimator)


def _is_reproduced(stored: FitResult, fresh: FitResult) -> bool:
    def summarize(result: FitResult) -> list[Data]:
        scores = [list(each.values.values()) for each in (result.test, result.train) if each]
        return [*scores, *(result.responses or {}).values()]

    return fresh.traceback is None and _is_close(summarize(stored), summarize(fresh))


def _is_close(expected: Data, actual: Data) -> bool:
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_is_close, expected, actual, strict=True))
    expected, actual = (
        each.toarray() if sparse.issparse(each) else np.asarray(each) for each in (expected, actual)
    )
    if expected.shape != actual.shape or not (expected.dtype.kind == actual.dtype.kind == "f"):
        return np.array_equal(expected, actual)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    tolerance = ROUNDING_TOLERANCE * scale
    return np.allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True)
