"""Leaks, shifted columns and meaningless results, in every driver."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import metrics, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import foldwise
from models import InputMutatingEstimator, X, make_patients, y
from support import assert_close

ROWS, LABELS, GROUPS = make_patients()
NEAREST = KNeighborsClassifier(1)


def run_search(kind, *grid, **fixed):
    def scores(model, X, y, groups=None, **options):
        search = kind(model, *grid, **fixed, **options).fit(X, y, groups=groups)
        return search.cv_results_["mean_test_score"]

    return scores


# Each gives test scores. All but the last take `scoring`.
DRIVERS = {
    "cross_validate": lambda *data, **options: foldwise.cross_validate(*data, **options)[
        "test_score"
    ],
    "cross_val_score": foldwise.cross_val_score,
    "grid": run_search(foldwise.GridSearchCV, {}),
    "randomized": run_search(foldwise.RandomizedSearchCV, {}, n_iter=1),
    "validation_curve": lambda model, *data, **options: foldwise.validation_curve(
        make_pipeline(model), *data, param_name="verbose", param_range=[False], **options
    )[1],
    "learning_curve": lambda *data, **options: foldwise.learning_curve(
        *data, train_sizes=[1.0], **options
    )[2],
    "cross_val_predict": lambda model, X, y, **options: (
        foldwise.cross_val_predict(model, X, y, **options) == y
    ),
}
SCORING_DRIVERS = dict(list(DRIVERS.items())[:-1]) | {
    "permutation": lambda *data, **options: foldwise.permutation_test_score(
        *data, n_permutations=1, **options
    )[0]
}
every_driver = pytest.mark.parametrize("driver", DRIVERS.values(), ids=DRIVERS)
every_scoring_driver = pytest.mark.parametrize(
    "driver", SCORING_DRIVERS.values(), ids=SCORING_DRIVERS
)


@every_driver
def test_default_cv_splits_by_group(driver):
    actual = driver(NEAREST, ROWS, LABELS, groups=GROUPS, cv=5)
    assert np.mean(actual) < 0.7
    assert_close(
        actual, driver(NEAREST, ROWS, LABELS, groups=GROUPS, cv=foldwise.StratifiedGroupKFold())
    )


def test_regressor_defaults_to_group_kfold():
    data = KNeighborsRegressor(1), ROWS, LABELS
    expected = model_selection.cross_val_score(
        *data, groups=GROUPS, cv=model_selection.GroupKFold()
    )
    assert_close(foldwise.cross_val_score(*data, groups=GROUPS), expected)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_close(foldwise.cross_val_score(*data, params={"groups": GROUPS}), expected)


@every_driver
@pytest.mark.parametrize(
    ("cv", "advice"),
    [
        (foldwise.KFold(), "Use GroupKFold"),
        (model_selection.StratifiedKFold(), "Use StratifiedGroupKFold"),
        (type("CustomKFold", (model_selection.KFold,), {})(), "such as GroupKFold"),
        (list(foldwise.KFold().split(ROWS)), "such as GroupKFold"),
    ],
)
def test_splitter_that_divides_a_group_raises(driver, cv, advice):
    with pytest.raises(ValueError, match=advice):
        driver(NEAREST, ROWS, LABELS, groups=GROUPS, cv=cv)


def test_kfold_aligned_with_groups_is_accepted():
    order = np.argsort(GROUPS)
    scores = foldwise.cross_val_score(
        NEAREST, ROWS[order], LABELS[order], groups=GROUPS[order], cv=foldwise.KFold()
    )
    assert scores.mean() < 0.7


@pytest.mark.parametrize("library", [foldwise, model_selection])
@pytest.mark.parametrize("inner", [3, model_selection.GroupKFold(3)])
@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda search: search, lambda model: model),
        (lambda search: make_pipeline(StandardScaler(), search), lambda model: model[-1]),
        (lambda search: VotingClassifier([("s", search)]), lambda model: model.estimators_[0]),
    ],
)
def test_groups_reach_a_nested_search(library, inner, wrap, unwrap):
    model = wrap(library.GridSearchCV(NEAREST, {"p": [1, 2]}, cv=inner))
    fitted = foldwise.cross_validate(
        model, ROWS, LABELS, groups=GROUPS, cv=2, return_estimator=True
    )
    outer = foldwise.GridSearchCV(model, {}, cv=2).fit(ROWS, LABELS, groups=GROUPS)
    for each in (*fitted["estimator"], outer.best_estimator_):
        assert unwrap(each).best_score_ < 0.8
        assert repr(unwrap(each).cv) == repr(inner)


def test_nested_search_keeps_cv_and_raises_if_it_divides_groups():
    search = foldwise.GridSearchCV(NEAREST, {}, cv=3)
    fitted = foldwise.cross_validate(search, ROWS, LABELS, groups=GROUPS, return_estimator=True)
    assert fitted["estimator"][0].cv == 3
    with pytest.raises(ValueError, match="Use GroupKFold"):
        foldwise.cross_validate(search.set_params(cv=foldwise.KFold()), ROWS, LABELS, groups=GROUPS)


def test_groups_reach_any_estimator_with_a_group_splitter():
    selector = RFECV(LogisticRegression(), cv=foldwise.GroupKFold(2))
    assert np.isfinite(foldwise.cross_val_score(selector, ROWS, LABELS, groups=GROUPS, cv=2)).all()


@pytest.mark.parametrize("driver", (DRIVERS | SCORING_DRIVERS).values())
@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([(range(150), range(150))], "rows that it trains on"),
        ([(range(100), [-51])], "such as row 99"),
        (model_selection.TimeSeriesSplit(3, gap=-3), "rows that it trains on"),
        ([(range(100), [150])], "X has 150 rows"),
        ([([0.5], [1.5])], "row positions"),
    ],
)
def test_invalid_splits_raise(driver, cv, message):
    with pytest.raises(ValueError, match=message):
        driver(GaussianNB(), X, y, cv=cv)


def test_multimetric_scores_equal_single_metric_scores():
    names = ["average_precision", "roc_auc", "f1", "neg_log_loss", "neg_brier_score"]
    for model in (LogisticRegression(), GaussianNB()):
        together = foldwise.cross_validate(model, X, y % 2 + 1, scoring=names)
        for name in names:
            alone = model_selection.cross_val_score(model, X, y % 2 + 1, scoring=name)
            assert_close(together[f"test_{name}"], alone)


@every_scoring_driver
@pytest.mark.parametrize(
    "scoring", ["neg_log_loss", "roc_auc_ovr", "roc_auc_ovo", "neg_brier_score"]
)
def test_columns_are_matched_to_classes(driver, scoring):
    target = np.r_[y[:100], y[100:] + 1]
    train, test = np.arange(100), np.arange(100, 150)
    probabilities = np.c_[
        GaussianNB().fit(X[train], target[train]).predict_proba(X[test]), np.zeros(50)
    ]
    y_true, labels = target[test], [0, 1, 2, 3]
    expected = {
        "neg_log_loss": -metrics.log_loss(y_true, probabilities, labels=labels),
        "neg_brier_score": -metrics.brier_score_loss(y_true, probabilities, labels=labels),
        "roc_auc_ovr": np.mean(
            [metrics.roc_auc_score(y_true == k, probabilities[:, k]) for k in (1, 2, 3)]
        ),
        "roc_auc_ovo": metrics.roc_auc_score(
            y_true, probabilities, labels=labels, multi_class="ovo"
        ),
    }
    actual = driver(GaussianNB(), X, target, cv=[(train, test)], scoring=scoring)
    assert_close(np.ravel(actual)[0], expected[scoring])


@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
def test_a_test_fold_of_one_class_is_scored_against_that_class(scoring):
    data, cv = (GaussianNB(), X[:30], y[:30] % 2 + 1), foldwise.LeaveOneOut()
    probabilities = model_selection.cross_val_predict(*data, cv=cv, method="predict_proba")[:, 1]
    metric = metrics.get_scorer(scoring)._score_func
    assert_close(
        foldwise.cross_val_score(*data, cv=cv, scoring=scoring).mean(),
        -metric(data[2], probabilities),
    )


class FitForbiddenClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        pytest.fail("fitted")


@every_scoring_driver
@pytest.mark.parametrize(
    ("scoring", "target", "message"),
    [
        ("f1", np.arange(150) % 10, "10 classes"),
        ("roc_auc", y, "multi_class"),
        ("recall", np.array(["a", "b"])[y % 2], "pos_label"),
        ("accuracy", X[:, 0], "continuous"),
        ("neg_mean_gamma_deviance", y, "zeros"),
        ("acuracy", y, "'acuracy'"),
        (foldwise.metrics.f1_score, y, "make_scorer"),
    ],
)
def test_incompatible_scoring_raises_before_fitting(driver, scoring, target, message):
    with pytest.raises(ValueError, match=message):
        driver(FitForbiddenClassifier(), X, target, scoring=scoring)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_all_nan_scores_raise():
    data, cv = (X[:9], X[:9, 0]), foldwise.LeaveOneOut()
    search = foldwise.GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=cv)
    with pytest.raises(ValueError, match=r"r2_score is undefined on every test fold.*pooled score"):
        search.fit(*data)
    assert not hasattr(search, "best_params_")
    with pytest.raises(ValueError, match="NaN"):
        foldwise.permutation_test_score(Ridge(), *data, cv=cv)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_input_mutation_changes_neither_scores_nor_data(container):
    def results(library, model, copy, data):
        pipeline = make_pipeline(StandardScaler(copy=copy), model)
        name = pipeline.steps[-1][0]
        search = library.GridSearchCV(
            pipeline,
            {f"{name}__var_smoothing": [0, 0.5, 2]},
            scoring=["accuracy", "neg_log_loss"],
            refit="accuracy",
            return_train_score=True,
        ).fit(*data[:2], **{f"{name}__sample_weight": data[2]})
        return {key: value for key, value in search.cv_results_.items() if key.startswith("split")}

    data = container(X), y.copy(), np.linspace(1, 2, 150)
    assert_close(
        results(foldwise, InputMutatingEstimator(), False, data),
        results(model_selection, GaussianNB(), True, data),
    )
    assert_close(tuple(map(np.asarray, data)), (X, y, np.linspace(1, 2, 150)))


def test_class_weight_uses_original_labels_in_cross_val_predict():
    def probabilities(shift):
        model = LogisticRegression(class_weight={1 + shift: 9})
        return foldwise.cross_val_predict(model, X, y + shift, method="predict_proba")

    assert_close(probabilities(1), probabilities(0))


def double_in_place(rows):
    for row in rows:
        row *= 2
    return np.stack(list(rows))


@pytest.mark.parametrize("container", [list, lambda rows: np.fromiter(rows, object)])
def test_arrays_inside_a_container_are_copied(container):
    rows = container(X.copy())
    model = make_pipeline(FunctionTransformer(), FunctionTransformer(double_in_place), Ridge(99))
    grid = {"functiontransformer-2__check_inverse": [True, False]}
    first, second = foldwise.GridSearchCV(model, grid).fit(rows, y).cv_results_["mean_test_score"]
    assert first == second
    assert_close(first, model_selection.cross_val_score(model, X.copy(), y).mean())
    assert np.array_equal(np.stack(list(rows)), X)


class JitterTransformer(BaseEstimator):
    def fit(self, X, y=None):
        self.generator_ = np.random.default_rng(0)
        return self

    def transform(self, X):
        return X + self.generator_.normal(size=X.shape)


def test_a_scorer_sees_shared_steps_as_they_were_fitted():
    options = {"scoring": lambda model, X, y: model.score(X, y)}
    search = foldwise.GridSearchCV(
        make_pipeline(JitterTransformer(), Ridge()), {"ridge__alpha": [1, 1]}, **options
    )
    assert search.fit(X, y).cv_results_["rank_test_score"].tolist() == [1, 1]


def test_class_absent_from_training_keeps_its_column():
    rows = np.arange(150)
    cv = [(rows[(rows % 2 == side) & (y > 0)], rows[rows % 2 != side]) for side in (0, 1)]
    with pytest.warns(RuntimeWarning, match="Number of classes"):
        probabilities = foldwise.cross_val_predict(
            GaussianNB(), X, y, cv=cv, method="predict_proba"
        )
    assert (probabilities.shape, probabilities[:, 0].any()) == ((150, 3), False)


def test_rows_that_are_never_tested_need_not_be_scorable():
    target = np.r_[0, np.ones(149)]
    options = {"cv": foldwise.TimeSeriesSplit(), "scoring": "neg_mean_gamma_deviance"}
    assert np.isfinite(foldwise.cross_val_score(Ridge(), X, target, **options)).all()


def test_mutating_scorer_does_not_change_stored_training_data():
    def mutate_input(model, X, y):
        X += 1
        return 0

    X = np.random.default_rng(0).normal(size=(40, 2))
    model, options = KNeighborsClassifier(1, algorithm="brute"), {"return_train_score": True}
    fits = foldwise.cross_validate(
        model,
        X,
        X[:, 0] > 0,
        scoring=mutate_input,
        return_estimator=True,
        cv=[(np.arange(30), [35])],
        **options,
    )
    assert fits["estimator"][0].score(X[:30], X[:30, 0] > 0) == 1
