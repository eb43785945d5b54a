"""Data and small estimators for the drivers' tests. Workers can import them."""

import os
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.callback import FitCallback
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

X, y = make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)


def make_patients():
    """40 groups of 5 near-identical rows with a random label each: nothing can be learned."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(40), 5))
    rows = rng.normal(size=(40, 5))[groups] + rng.normal(0, 1e-3, (200, 5))
    return rows, rng.integers(0, 2, 40)[groups], groups


class CountingTransformer(TransformerMixin, BaseEstimator):
    calls: ClassVar[list] = []

    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y=None, sample_weight=None):
        self.calls.append(("fit", self.shift))
        self.mean_ = np.average(X, axis=0, weights=sample_weight)
        return self

    def transform(self, X):
        self.calls.append(("transform", self.shift))
        return X - self.mean_ + self.shift


class NoisyTransformer(TransformerMixin, BaseEstimator):
    def __init__(self, when="fit"):
        self.when = when

    def fit(self, X, y=None):
        self.scale_ = np.random.random(X.shape[1]) if self.when == "fit" else 1
        return self

    def transform(self, X):
        return X * self.scale_ + (np.random.normal(size=X.shape) if self.when == "transform" else 0)


class InputMutatingEstimator(GaussianNB):
    """Overwrites its inputs with zeros after using them."""

    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        for given in (X, y, sample_weight):
            if given is not None:
                given[:] = 0
        return self

    def predict(self, X):
        actual, X[:] = super().predict(X), 0
        return actual


class SlowClassifier(ClassifierMixin, BaseEstimator):
    """Writes one file per fit to `directory`. Fit number `crash_at` exits the process."""

    def __init__(self, seconds=0.2, directory=None, crash_at=None, level=0):
        self.seconds, self.directory, self.crash_at, self.level = (
            seconds,
            directory,
            crash_at,
            level,
        )

    def fit(self, X, y):
        if self.directory:
            directory = Path(self.directory)
            (directory / f"{os.getpid()}-{time.time_ns()}").touch()
            if (
                self.crash_at
                and len(os.listdir(directory)) >= self.crash_at
                and not (directory / "killed").exists()
            ):
                (directory / "killed").touch()
                os._exit(1)
        time.sleep(self.seconds)
        self.model_ = GaussianNB(var_smoothing=self.level).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


class TransferRecordingArray(np.ndarray):
    """Writes a file to `directory` each time that it is unpickled."""

    def __reduce_ex__(self, protocol):
        return _record_transfer, (np.asarray(self), self.directory)


def _record_transfer(values, directory):
    (Path(directory) / f"{os.getpid()}-{time.time_ns()}").touch()
    array = values.view(TransferRecordingArray)
    array.directory = directory
    return array


class RootRecorder(FitCallback):
    """Records the outermost estimator of each task."""

    def __init__(self):
        self.roots = []

    def setup(self, estimator, context):
        pass

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        while context.parent is not None:
            context = context.parent
        self.roots.append(context.estimator_name)

    def on_fit_task_end(self, estimator, context):
        return False


class CrashingEstimator(BaseEstimator):
    """Exits any process that fits it, except `client_pid`."""

    def __init__(self, client_pid=None):
        self.client_pid = client_pid

    def fit(self, X, y):
        if os.getpid() != self.client_pid:
            os._exit(1)
        return self

    def score(self, X, y):
        return 0.0


class ProcessIdEstimator(BaseEstimator):
    """Scores the id of the process that fitted it."""

    def fit(self, X, y):
        self.pid_ = os.getpid()
        return self

    def score(self, X, y):
        return self.pid_


class ArrivalRecordingList(list):
    """Records each unpickling as a file in `directory`."""

    def __init__(self, rows, directory):
        super().__init__(rows)
        self.directory = directory

    def __reduce_ex__(self, protocol):
        return _record_list_arrival, (list(self), self.directory)


def _record_list_arrival(rows, directory):
    (Path(directory) / f"{os.getpid()}-{time.time_ns()}").touch()
    return rows
