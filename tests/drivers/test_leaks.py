"""No split, outer or inner, divides a group or trains on the future."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, StackingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LassoCV, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

import foldwise
from runners import SEARCHES, assert_scores_equal, make_search, parametrize_drivers


def make_grouped_data():
    """Return 30 groups of 4 similar rows. Column 0 is the group id; only column 1 generalizes."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(120) % 30)
    X = rng.normal(size=(30, 16))[groups] + rng.normal(0, 0.05, (120, 16))
    X[:, 0], X[:, 1] = groups, rng.normal(size=120)
    target = X[:, 1] + 2 * rng.normal(size=30)[groups]
    return X, target, (target > np.median(target)).astype(int), groups


X, TARGET, LABELS, GROUPS = make_grouped_data()
OUTER_SPLITS = list(GroupKFold(2).split(X, groups=GROUPS))
NEIGHBOR_GRID = {"n_neighbors": [1, 9]}


class ColumnGroupSplitter:
    """Reads the groups from column 0, so that scikit-learn alone gives the expected result."""

    def __init__(self, cv):
        self.cv = cv

    def split(self, X, y=None, groups=None):
        return self.cv.split(X, y, np.asarray(X)[:, 0])

    def get_n_splits(self, X=None, y=None, groups=None):
        return self.cv.n_splits


class ThirdPartySearch(RegressorMixin, BaseEstimator):
    """Like OptunaSearchCV: has a `cv` parameter, and does not derive from BaseSearchCV."""

    def __init__(self, estimator, cv=None):
        self.estimator, self.cv = estimator, cv

    def fit(self, X, y, groups=None):
        cv = model_selection.check_cv(self.cv, y)
        candidates = [clone(self.estimator).set_params(n_neighbors=count) for count in (1, 15)]
        scores = [
            model_selection.cross_val_score(candidate, X, y, cv=cv, groups=groups).mean()
            for candidate in candidates
        ]
        self.best_estimator_ = candidates[np.argmax(scores)].fit(X, y)
        return self

    def predict(self, X):
        return self.best_estimator_.predict(X)


def make_neighbor_search(library, cv):
    return library.GridSearchCV(KNeighborsClassifier(), NEIGHBOR_GRID, cv=cv)


def make_target_encoder(cv):
    select_id = FunctionTransformer(lambda X: X[:, :1])
    return make_pipeline(select_id, TargetEncoder(cv=cv or 5), Ridge())


# Each takes the library that provides nested searches, and the inner cv.
INNER_CV_MODELS = {
    "LassoCV": lambda _, cv: LassoCV(alphas=[0.01, 0.1, 0.3, 1], cv=cv, max_iter=100_000),
    "RidgeCV": lambda _, cv: RidgeCV(alphas=[0.1, 30, 1000], cv=cv),
    "LogisticRegressionCV": lambda _, cv: LogisticRegressionCV(
        cv=cv, scoring="neg_log_loss", solver="newton-cholesky", use_legacy_attributes=False
    ),
    "RFECV": lambda _, cv: RFECV(Ridge(), step=5, cv=cv),
    "TargetEncoder": lambda _, cv: make_target_encoder(cv),
    "StackingRegressor": lambda _, cv: StackingRegressor(
        [("neighbors", KNeighborsRegressor(2))], Ridge(), cv=cv
    ),
    "StackingClassifier": lambda _, cv: StackingClassifier(
        [("neighbors", KNeighborsClassifier(3))], cv=cv
    ),
    "calibration": lambda _, cv: CalibratedClassifierCV(KNeighborsClassifier(3), cv=cv),
    "threshold": lambda library, cv: library.TunedThresholdClassifierCV(GaussianNB(), cv=cv),
    "third-party search": lambda _, cv: ThirdPartySearch(KNeighborsRegressor(), cv=cv),
}
NESTED_MODELS = {
    "search in stacking": lambda library, cv: StackingClassifier(
        [("search", make_neighbor_search(library, cv))], cv=cv
    ),
    "search in calibration": lambda library, cv: CalibratedClassifierCV(
        make_neighbor_search(library, cv), cv=cv
    ),
    "search in scikit-learn search": lambda library, cv: model_selection.GridSearchCV(
        make_neighbor_search(library, cv), {"estimator__p": [1, 2]}, cv=cv
    ),
    "LassoCV in search": lambda library, cv: library.GridSearchCV(
        INNER_CV_MODELS["LassoCV"](library, cv), {"fit_intercept": [True, False]}, cv=cv
    ),
}
MODELS = INNER_CV_MODELS | NESTED_MODELS


def assert_inner_splits_use_groups(run, name, inner_cv):
    model = MODELS[name](foldwise, inner_cv)
    splitter_type, y = (
        (StratifiedGroupKFold, LABELS) if is_classifier(model) else (GroupKFold, TARGET)
    )
    # A tuned threshold changes only the predicted labels.
    scoring = "neg_log_loss" if is_classifier(model) and name != "threshold" else None
    reference = MODELS[name](model_selection, ColumnGroupSplitter(splitter_type(inner_cv or 5)))
    expected = run(model_selection, reference, X, y, cv=OUTER_SPLITS, scoring=scoring)
    actual = run(foldwise, model, X, y, cv=foldwise.GroupKFold(2), groups=GROUPS, scoring=scoring)
    assert np.isfinite(expected).all()
    assert_scores_equal(actual, expected)


@parametrize_drivers("cross_val_score")
@pytest.mark.filterwarnings("ignore::FutureWarning:sklearn.linear_model")
@pytest.mark.parametrize("inner_cv", [None, 3])
@pytest.mark.parametrize("name", INNER_CV_MODELS)
def test_default_inner_cv_splits_by_group(run, name, inner_cv):
    assert_inner_splits_use_groups(run, name, inner_cv)


@parametrize_drivers(exclude=["cross_val_score"])
@pytest.mark.parametrize("name", ["LassoCV", "StackingRegressor"])
def test_every_driver_passes_groups_to_inner_cv(run, name):
    assert_inner_splits_use_groups(run, name, 3)


@parametrize_drivers("cross_val_score")
@pytest.mark.parametrize("name", NESTED_MODELS)
def test_groups_pass_through_wrappers_that_split_with_cv(run, name):
    assert_inner_splits_use_groups(run, name, 2)


@pytest.mark.parametrize("name", SEARCHES)
def test_refit_passes_groups_to_inner_cv(name):
    build_model = MODELS["StackingRegressor"]
    search = make_search(name, foldwise, build_model(foldwise, 3), {}, cv=2)
    search.fit(X, TARGET, groups=GROUPS)
    expected = build_model(model_selection, ColumnGroupSplitter(GroupKFold(3))).fit(X, TARGET)
    assert_scores_equal(search.predict(X), expected.predict(X))
    assert search.best_estimator_.cv == 3


def test_report_refit_passes_groups_to_inner_cv():
    build_model = MODELS["StackingRegressor"]
    report = foldwise.evaluate(build_model(foldwise, 3), X, TARGET, cv=2, groups=GROUPS)
    expected = build_model(model_selection, ColumnGroupSplitter(GroupKFold(3))).fit(X, TARGET)
    assert_scores_equal(report.refit().predict(X), expected.predict(X))


@pytest.mark.parametrize("inner_cv", [None, 2])
def test_fitted_estimators_have_their_original_cv(inner_cv):
    model = CalibratedClassifierCV(make_neighbor_search(foldwise, 2), cv=inner_cv)
    results = foldwise.cross_validate(model, X, LABELS, cv=2, groups=GROUPS, return_estimator=True)
    for fitted in results["estimator"]:
        assert (fitted.cv, fitted.estimator.cv) == (inner_cv, 2)
        assert {member.estimator.cv for member in fitted.calibrated_classifiers_} == {2}
    assert (model.cv, model.estimator.cv) == (inner_cv, 2)


@parametrize_drivers()
def test_search_inside_bagging_raises(run):
    model = BaggingClassifier(make_neighbor_search(foldwise, 2), n_estimators=2, random_state=0)
    with pytest.raises(ValueError, match="groups cannot reach"):
        run(foldwise, model, X, LABELS, cv=2, groups=GROUPS)


# evaluate shuffles its default splits.
@parametrize_drivers(exclude=["evaluate"])
@pytest.mark.parametrize(
    ("model", "y", "splitter"),
    [
        (KNeighborsClassifier(1), LABELS, StratifiedGroupKFold(5)),
        (KNeighborsRegressor(1), TARGET, GroupKFold(5)),
    ],
    ids=["classifier", "regressor"],
)
def test_default_outer_cv_splits_by_group(run, model, y, splitter):
    expected = run(model_selection, model, X, y, cv=list(splitter.split(X, y, GROUPS)))
    assert_scores_equal(run(foldwise, model, X, y, groups=GROUPS), expected)


# One target per group: otherwise permutation_test_score reads the groups as strata.
@parametrize_drivers()
def test_outer_splitter_that_divides_groups_raises(run):
    with pytest.raises(ValueError, match="GroupKFold"):
        run(foldwise, Ridge(), X, TARGET[GROUPS], cv=foldwise.KFold(3), groups=GROUPS)


@pytest.mark.parametrize("cv", [None, 3])
def test_tuned_threshold_accepts_groups_without_routing(cv):
    splits = list(StratifiedGroupKFold(cv or 5).split(X, LABELS, GROUPS))
    expected = model_selection.TunedThresholdClassifierCV(GaussianNB(), cv=splits).fit(X, LABELS)
    actual = foldwise.TunedThresholdClassifierCV(GaussianNB(), cv=cv).fit(X, LABELS, groups=GROUPS)
    assert_scores_equal(
        (actual.best_threshold_, actual.best_score_),
        (expected.best_threshold_, expected.best_score_),
    )
    assert actual.cv == cv


def record_permutations(y, **options):
    """Return the targets that permutation_test_score scored, each in row order."""
    scored = []

    def record_target(model, X, y):
        scored.append((X[:, 0].astype(int), np.array(y)))
        return 0.0

    row_ids = np.arange(len(y), dtype=float)[:, None]
    foldwise.permutation_test_score(
        Ridge(), row_ids, y, scoring=record_target, n_permutations=10, **options
    )
    return scored


def test_labels_constant_within_groups_are_permuted_between_groups():
    scored = record_permutations(GROUPS.astype(float), groups=GROUPS, cv=foldwise.GroupKFold(2))
    assert len(scored) == 2 * 11
    for rows, labels in scored:
        # One label per group, and no label for two groups.
        assert len(set(zip(GROUPS[rows], labels, strict=True))) == len(set(labels)) == 15
    assert sum(np.array_equal(GROUPS[rows], labels) for rows, labels in scored) == 2


def test_permutation_test_detects_a_group_level_effect():
    labels = GROUPS % 2
    score, _, p_value = foldwise.permutation_test_score(
        GaussianNB(), X[:, 2:3] + 20 * labels[:, None], labels, groups=GROUPS, n_permutations=19
    )
    assert (score, p_value) == (1, 1 / 20)


SORTED_TIMES = np.arange(120)
SHUFFLED_TIMES = np.random.default_rng(0).permutation(120)
parametrize_time_splitters = pytest.mark.parametrize(
    ("times", "options"),
    [
        (SORTED_TIMES, {"cv": foldwise.TimeSeriesSplit(3)}),
        (SORTED_TIMES, {"cv": model_selection.TimeSeriesSplit(3)}),
        (SHUFFLED_TIMES, {"cv": foldwise.WalkForwardSplit(3), "groups": SHUFFLED_TIMES}),
    ],
    ids=["TimeSeriesSplit", "scikit-learn TimeSeriesSplit", "WalkForwardSplit"],
)
# cross_val_predict needs splits that test every row.
parametrize_scoring_drivers = parametrize_drivers(exclude=["cross_val_predict"])


@parametrize_time_splitters
def test_permutation_test_uses_circular_shifts_under_time_splitters(times, options):
    shifts = [
        set((labels - times[rows]) % 120)
        for rows, labels in record_permutations(times.astype(float), **options)
    ]
    assert [len(shift) for shift in shifts] == [1] * (3 * 11)
    assert len(set.union(*shifts)) > 5


OUTER_SCORING = "neg_mean_squared_error"


class RowRecorder(RegressorMixin, BaseEstimator):
    """Stores column 0 of its training rows."""

    def fit(self, X, y):
        self.training_values_ = np.array(X)[:, 0]
        return self

    def predict(self, X):
        return np.zeros(len(X))


def make_recording_search(library, cv):
    """Return a search, and a list that receives column 0 of each inner (train, test) pair.

    Score the search with `OUTER_SCORING`, or the outer scores are recorded too.
    """
    inner_splits = []

    def record_split(model, X, y):
        inner_splits.append((model.training_values_, np.array(X)[:, 0]))
        return 0.0

    return library.GridSearchCV(RowRecorder(), {}, cv=cv, scoring=record_split), inner_splits


@parametrize_scoring_drivers
@parametrize_time_splitters
@pytest.mark.parametrize(
    ("library", "inner_cv"), [(foldwise, 3), (model_selection, None)], ids=["foldwise", "sklearn"]
)
def test_inner_search_never_trains_on_the_future(run, times, options, library, inner_cv):
    search, inner_splits = make_recording_search(library, inner_cv)
    assert np.isfinite(
        run(foldwise, search, times[:, None], TARGET, scoring=OUTER_SCORING, **options)
    ).all()
    assert len(inner_splits) >= 9
    assert all(train.max() < test.min() for train, test in inner_splits)


def split_forward(times, split_count):
    order = np.argsort(times)
    splits = model_selection.TimeSeriesSplit(split_count).split(order)
    return [(np.sort(order[train]), np.sort(order[test])) for train, test in splits]


def split_into_time_blocks(times, split_count):
    order = np.argsort(times)
    splits = model_selection.KFold(split_count).split(order)
    return [(np.sort(order[train]), np.sort(order[test])) for train, test in splits]


@parametrize_time_splitters
@pytest.mark.parametrize(
    ("name", "split_inner"),
    [
        ("RidgeCV", split_forward),
        ("TargetEncoder", split_into_time_blocks),
        ("StackingRegressor", split_into_time_blocks),
    ],
)
def test_default_inner_cv_splits_by_time(times, options, name, split_inner):
    # A drifting target makes the result depend on the inner splits.
    y, expected = TARGET + times / 10, []
    for train, test in split_forward(times, 3):
        model = MODELS[name](model_selection, split_inner(times[train], 5))
        expected.append(model.fit(X[train], y[train]).score(X[test], y[test]))
    actual = foldwise.cross_val_score(MODELS[name](foldwise, 5), X, y, **options)
    assert_scores_equal(actual, expected)


@parametrize_scoring_drivers
@pytest.mark.parametrize(
    "inner_cv",
    [foldwise.KFold(3), foldwise.GroupKFold(3), model_selection.TimeSeriesSplit(3)],
    ids=lambda cv: type(cv).__name__,
)
def test_explicit_inner_splitter_that_trains_on_the_future_raises(run, inner_cv):
    search = foldwise.GridSearchCV(Ridge(), {}, cv=inner_cv)
    with pytest.raises(ValueError, match=rf"\b{type(inner_cv).__name__}") as caught:
        run(foldwise, search, X, TARGET, cv=foldwise.WalkForwardSplit(3), groups=SHUFFLED_TIMES)
    assert "fits failed" not in str(caught.value)


def test_leak_in_one_candidate_raises_instead_of_scoring_nan():
    grid = {"cv": [foldwise.WalkForwardSplit(2), foldwise.KFold(2)]}
    inner_search = foldwise.GridSearchCV(Ridge(), {})
    search = foldwise.GridSearchCV(inner_search, grid, cv=foldwise.WalkForwardSplit(2))
    with pytest.raises(ValueError, match=r"\bKFold"):
        search.fit(X, TARGET, groups=SHUFFLED_TIMES)


DATES = pd.date_range("2024-01-01", periods=120)


@parametrize_scoring_drivers
@pytest.mark.parametrize("library", [foldwise, model_selection], ids=["foldwise", "sklearn"])
@pytest.mark.parametrize("source", ["index", "groups"])
def test_time_series_split_on_unsorted_dates_raises(run, library, source):
    dates = DATES[SHUFFLED_TIMES]
    features, groups = (pd.DataFrame(X, index=dates), None) if source == "index" else (X, dates)
    with pytest.raises(ValueError, match="WalkForwardSplit"):
        run(foldwise, Ridge(), features, TARGET, cv=library.TimeSeriesSplit(3), groups=groups)


@parametrize_drivers()
@pytest.mark.parametrize(
    ("cv", "dates"),
    [(None, pd.Series(DATES[GROUPS])), (3, DATES[GROUPS].to_numpy()), (3, DATES[GROUPS].date)],
    ids=["Series", "datetime64", "date objects"],
)
def test_date_groups_with_default_cv_raise(run, cv, dates):
    with pytest.raises(ValueError, match=r"(?s)(?=.*WalkForwardSplit)(?=.*GroupKFold)"):
        run(foldwise, Ridge(), X, TARGET, cv=cv, groups=dates)


@parametrize_scoring_drivers
@pytest.mark.parametrize(
    "inner_cv", [3, foldwise.KFold(3, shuffle=True, random_state=0)], ids=["integer", "shuffled"]
)
def test_bootstrap_copies_stay_in_one_inner_fold(run, inner_cv):
    search, inner_splits = make_recording_search(foldwise, inner_cv)
    cv = foldwise.BootstrapSplit(2, random_state=0)
    assert np.isfinite(
        run(foldwise, search, SORTED_TIMES[:, None], TARGET, cv=cv, scoring=OUTER_SCORING)
    ).all()
    assert len(inner_splits) >= 6
    assert not any(np.isin(test, train).any() for train, test in inner_splits)
