"""What every splitter that scikit-learn lacks has in common."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn
from sklearn import model_selection
from sklearn.base import clone
from sklearn.linear_model import Ridge

import foldwise
from support import assert_same_splits

SEEDED = {"shuffle": True, "random_state": 7}
SPLITTERS = [
    foldwise.StratifiedRegressionKFold(3),
    foldwise.StratifiedRegressionKFold(3, **SEEDED),
    foldwise.MultilabelStratifiedKFold(3),
    foldwise.MultilabelStratifiedKFold(3, **SEEDED),
    foldwise.MultilabelStratifiedShuffleSplit(3, random_state=7),
    foldwise.RepeatedGroupKFold(n_splits=3, n_repeats=2, random_state=7),
    foldwise.RepeatedStratifiedGroupKFold(n_splits=3, n_repeats=2, random_state=7),
    foldwise.WalkForwardSplit(3, gap=1),
    foldwise.PurgedKFold(3, horizon=1),
    foldwise.CombinatorialPurgedKFold(4, 2, embargo=1),
    foldwise.BootstrapSplit(3, random_state=7),
]
STORED = Path(__file__).parents[1] / "stored/new-splitters-0.1.pickle"


def make_data(cv, row_count=90):
    at = np.arange(row_count)
    X = at[:, None] ** 2 % [7, 11, 13] * 1.0
    y = X[:, :3] > 3 if "Multilabel" in repr(cv) else at**3 % 17 % (99 if "Regr" in repr(cv) else 3)
    return X, y * 1, at**2 % 1009 % (row_count // 4) if cv._uses_groups else None


def generate_holdouts(row_count):
    _, y, groups = make_data(SPLITTERS[-1], row_count)
    for options in [{}, {"groups": groups}]:
        for strata in [
            {},
            {"stratify": y},
            {"stratify": np.arange(row_count) / 3, "stratify_bins": 4},
        ]:
            shared = {"test_size": 0.2, "random_state": 7, **options, **strata}
            yield foldwise.train_test_split(np.arange(row_count), **shared)
            yield foldwise.train_val_test_split(np.arange(row_count), val_size=0.2, **shared)


def fingerprint(splits):
    return [[int(subset @ np.arange(1, len(subset) + 1)) for subset in split] for split in splits]


def compute_seeded_results(splitters):
    return [
        [
            *(fingerprint(cv.split(*make_data(cv, rows))) for cv in splitters),
            fingerprint(generate_holdouts(rows)),
        ]
        for rows in (90, 20_000)
    ]


def test_stored_splitters_open_and_seeds_keep_their_folds(backend):
    splitters, results = pickle.loads(STORED.read_bytes())
    assert compute_seeded_results(splitters) == results


@pytest.mark.parametrize("cv", SPLITTERS, ids=repr)
def test_splitters_implement_the_scikit_learn_protocol(cv):
    X, y, groups = make_data(cv)
    for copy in (clone(cv, safe=False), eval(f"foldwise.{cv!r}")):
        assert_same_splits(copy.split(X, y, groups), cv.split(X, y, groups))
    actual = foldwise.cross_val_score(Ridge(), X, y, groups=groups, cv=cv)
    assert len(actual) == cv.get_n_splits()
    expected = model_selection.cross_val_score(Ridge(), X, y, groups=groups, cv=cv)
    with sklearn.config_context(enable_metadata_routing=True):
        params = {} if groups is None else {"groups": groups}
        routed = model_selection.cross_val_score(Ridge(), X, y, params=params, cv=cv)
    np.testing.assert_allclose([expected, routed], [actual, actual], rtol=1e-8)
    with pytest.raises(ValueError, match="must match"):
        next(cv.split(X[1:], y, groups))
