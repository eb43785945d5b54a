"""evaluate and its report, against scikit-learn and the formulas."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from pytest import approx  # noqa: PT013
from scipy import sparse, stats
from sklearn import config_context, metrics, model_selection
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise
from foldwise import evaluate

X, y = (each[:150] for each in load_diabetes(return_X_y=True))
CELLS, ILL = load_breast_cancer(return_X_y=True)
LINEAR = {"mean": DummyRegressor(), "ridge": Ridge(), "plain": LinearRegression()}
FOLDS = model_selection.RepeatedKFold(n_repeats=5, random_state=0)
RMSE, LOO = "root_mean_squared_error", foldwise.LeaveOneOut()


def table(columns):
    return pd.DataFrame(columns).set_index(["model", "metric"])


def errors(model):
    return -model_selection.cross_val_score(model, X, y, cv=FOLDS, scoring=f"neg_{RMSE}")


def by_the_formula(scores):
    error = np.sqrt((1 / 25 + 1 / 4) * scores.var(ddof=1))
    ends = stats.t.interval(0.95, 24, scores.mean(), error)
    return [scores.mean(), *ends, 2 * stats.t.sf(abs(scores.mean()) / error, 24)]


@pytest.fixture(scope="module")
def report():
    return evaluate(LINEAR, X, y)


def test_means_intervals_and_differences(report):
    assert (report.best, report.models, report.metric) == (
        "plain",
        ["plain", "ridge", "mean"],
        RMSE,
    )
    found = table(report.summary()).loc[("ridge", RMSE), ["mean", "low", "high"]]
    assert [*found] == approx(by_the_formula(errors(Ridge()))[:3])
    expected = by_the_formula(errors(Ridge()) - errors(LinearRegression()))
    assert report.compare("ridge", "plain", f"neg_{RMSE}")[:4] == approx(expected)
    assert report.compare("ridge", "ridge")[:4] == (0, 0, 0, 1)
    assert report.refit().coef_ == approx(LinearRegression().fit(X, y).coef_)
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


def test_the_table_adjusts_for_every_pair(report):
    pairs = [("plain", "ridge"), ("plain", "mean"), ("ridge", "mean")]
    raw = [report.compare(*pair).p_value for pair in pairs]
    adjusted = max(p * (3 - at) for at, p in enumerate(sorted(raw)) if p <= raw[0])
    assert f"{adjusted:.3f}" in str(report).splitlines()[4]


def test_report_says_whether_lead_is_significant():
    def verdict(other):
        return " ".join(str(evaluate({"a": LinearRegression(), "b": other}, X, y)).split())

    assert "lead is distinguishable from noise" in verdict(DummyRegressor())
    assert "is not distinguishable from noise" in verdict(Ridge(1e-3))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_tables_are_ready_for_frames(report, frame):
    tables = report.summary(), report.scores(), report.predictions(), report.pooled()
    assert [len(frame(each)) for each in tables] == [9, 225, 2250, 9]


@pytest.mark.parametrize(
    "cv", [FOLDS, LOO, foldwise.ShuffleSplit(3, random_state=0), foldwise.TimeSeriesSplit()]
)
def test_predictions_are_those_of_the_fits(cv):
    found = pd.DataFrame(evaluate(Ridge(), pd.DataFrame(X), pl.Series(y), cv=cv).predictions())
    assert not found.duplicated(["row", "repeat"]).any()
    for (_, part), (train, test) in zip(
        found.groupby(["repeat", "fold"]), cv.split(X), strict=True
    ):
        assert (part.row.tolist(), part.y_true.tolist()) == (test.tolist(), y[test].tolist())
        assert part.y_pred.to_numpy() == approx(Ridge().fit(X[train], y[train]).predict(X[test]))


def test_leave_one_out_is_pooled_and_has_no_area():
    found = evaluate(Ridge(), X, y, cv=LOO, sample_weight=y)
    predicted = model_selection.cross_val_predict(
        Ridge(), X, y, cv=LOO, params={"sample_weight": y}
    )
    expected = metrics.r2_score(y, predicted, sample_weight=y)
    assert table(found.pooled()).value["Ridge", "r2"] == approx(expected)
    assert table(found.summary())["mean"]["Ridge", "r2"] == approx(expected)

    model = KNeighborsClassifier()
    found = evaluate({"k": model}, CELLS, ILL, cv=LOO, scoring=["roc_auc", "f1"])
    pooled, predicted = (
        table(found.pooled()).loc["k"],
        foldwise.cross_val_predict(model, CELLS, ILL, cv=LOO),
    )
    assert (found.metric, pooled.value["f1"]) == ("f1", approx(metrics.f1_score(ILL, predicted)))
    assert np.isnan(pooled.value["roc_auc"])
    assert "biases" in pooled.note["roc_auc"]
    with pytest.raises(ValueError, match="biases"):
        found.plot_roc()


def test_pooled_scores_of_classes():
    labels, cv = np.array(["no", "yes"])[ILL], foldwise.StratifiedKFold()
    found = evaluate(
        {"nb": GaussianNB()}, CELLS, labels, cv=cv, scoring=["roc_auc", "neg_log_loss"]
    )
    chances = foldwise.cross_val_predict(GaussianNB(), CELLS, labels, cv=cv, method="predict_proba")
    expected = [metrics.roc_auc_score(ILL, chances[:, 1]), metrics.log_loss(ILL, chances)]
    assert found.pooled()["value"] == approx(expected)


@pytest.mark.parametrize(
    ("cv", "reason"),
    [
        (LOO, "one row"),
        (foldwise.ShuffleSplit(1, random_state=0), "one test set"),
        (foldwise.TimeSeriesSplit(), "by time"),
        (list(foldwise.TimeSeriesSplit().split(X)), "leave rows out"),
        (foldwise.BootstrapSplit(3, random_state=0), "repeat rows"),
    ],
)
def test_no_interval_where_the_method_fails(cv, reason):
    found = evaluate(LINEAR, X, y, cv=cv)
    compared = found.compare("mean", "ridge")
    assert np.isnan([*found.summary()["low"], compared.p_value]).all()
    assert reason in compared.note
    assert reason in " ".join(str(found).split())


def test_all_models_get_the_same_unseeded_folds():
    found = evaluate({"a": Ridge(), "b": Ridge()}, X, y, cv=foldwise.KFold(shuffle=True), n_jobs=2)
    assert found.compare("a", "b").difference == 0


def test_groups_are_honoured_and_reach_a_search():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    rows, labels = rng.normal(size=(40, 3))[groups], rng.integers(0, 2, 40)[groups]
    search = foldwise.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 7]})
    found = evaluate(search, rows, labels, groups=groups, scoring="accuracy")
    assert max(found.summary()["mean"][0], found.refit().best_score_) < 0.75
    cv = foldwise.RepeatedStratifiedGroupKFold(n_repeats=5, random_state=0)
    fits = (
        search.fit(rows[a], labels[a], groups=groups[a]) for a, _ in cv.split(rows, labels, groups)
    )
    assert found.best_params() == [fit.best_params_ for fit in fits]


@pytest.mark.parametrize("library", [foldwise, model_selection])
def test_weights_reach_fits_and_scores(library):
    weights, cv = np.random.default_rng(0).exponential(size=150) ** 2, foldwise.KFold(3)
    plain = library.GridSearchCV(Ridge(), {"alpha": [0.01, 1]})
    piped = library.GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [0.01, 1]})
    found = evaluate(
        {"plain": plain, "piped": piped}, X, y, cv=cv, scoring="r2", sample_weight=weights
    )
    expected = [
        metrics.r2_score(
            y[b],
            plain.fit(X[a], y[a], sample_weight=weights[a]).predict(X[b]),
            sample_weight=weights[b],
        )
        for a, b in cv.split(X)
    ]
    assert found.scores()["score"] == approx(expected * 2)
    assert found.refit("piped").best_score_ == approx(
        plain.fit(X, y, sample_weight=weights).best_score_
    )


def test_default_metrics_suit_the_task():
    def chosen(target):
        return evaluate(OneVsRestClassifier(GaussianNB()), X, target).summary()["metric"]

    assert chosen(y > 130) == ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"]
    assert chosen(y > 250)[0] == "balanced_accuracy"
    assert chosen(sparse.csr_array(np.c_[y > 130, y > 90].astype(int))) == ["f1_macro", "accuracy"]


def test_names_and_labels_stay_text():
    name, labels = r"<i>$\broken$", np.array([r"$\bad$", "_b"])[ILL]
    found = evaluate({name: GaussianNB(), "_x": DummyClassifier()}, CELLS, labels, cv=3)
    assert "<i>" not in found._repr_html_()
    ax, confusion, roc = found.plot(held_out=0.9), found.plot_confusion(), found.plot_roc()
    for figure in (ax.figure, confusion.figure_, roc.figure_):
        figure.draw_without_rendering()
    assert (confusion.confusion_matrix.sum(), roc.roc_auc > 0.9) == (len(ILL), True)
    pyplot.close("all")


def test_the_plot_of_predictions_shows_each_row_once(report):
    assert sorted(report.plot_predictions().y_true) == sorted(y)
    pyplot.close("all")


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([Ridge()], {}, "dict by name"),
        ({"a": Ridge}, {}, r"models\['a'\]"),
        ({}, {}, "models must"),
        ({"a": Ridge(), "b": GaussianNB()}, {"cv": FOLDS}, "scoring is needed"),
        (Ridge(), {"y": pd.Series(y)[::-1]}, "different orders"),
        (Ridge(), {"sample_weight": y - 99}, "negative"),
        (
            make_pipeline(StandardScaler(), KNeighborsClassifier()),
            {"sample_weight": y, "cv": FOLDS},
            "cannot reach",
        ),
        (Ridge(), {"scoring": "neg_log_loss"}, "has no predict_proba"),
        (GaussianNB(), {"y": y > 99, "scoring": "roc_auc", "cv": LOO}, "biases"),
        (Ridge(), {"scoring": {"r2"}}, "not a set"),
        (Ridge(), {"scoring": RMSE}, "use 'neg_root"),
        (Ridge(), {"scoring": metrics.make_scorer(metrics.max_error)}, "greater_is_better"),
        ({"wrong": Ridge(-1)}, {}, "evaluating the model 'wrong'"),
    ],
)
def test_bad_requests_name_their_cause(models, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(models, **{"X": pd.DataFrame(X), "y": y} | options)


@pytest.mark.filterwarnings("ignore")
def test_folds_of_one_class_do_not_flatter_a_constant_guess():
    rows, rare = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) < 20
    models = {"constant": DummyClassifier(), "real": GaussianNB(priors=[0.5, 0.5])}
    found = evaluate(models, rows + 1.2 * rare[:, None], rare, groups=np.arange(200) // 10)
    assert (found.best, table(found.summary())["mean"]["constant", "balanced_accuracy"]) == (
        "real",
        0.5,
    )
    assert "lack a class" in found.compare("real", "constant").note


def test_uneven_class_shares_withhold_the_pooled_area():
    groups = np.arange(360) // 60
    labels = np.arange(360) % 60 < 8 * (groups + 1)
    found = evaluate(DummyClassifier(), groups[:, None], labels, groups=groups, scoring="roc_auc")
    assert (found.summary()["mean"], np.isnan(found.pooled()["value"][0])) == ([0.5], True)


def test_repeating_the_same_splits_adds_no_certainty():
    splits = list(foldwise.KFold().split(X))
    again = [(train, test[::-1]) for train, test in splits]
    once, twice = (
        evaluate(LINEAR, X, y, cv=cv).compare("mean", "ridge") for cv in (splits, splits + again)
    )
    assert twice[:4] == approx(once[:4])


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, lambda labels: labels[:, None]])
def test_a_target_in_a_one_column_table(hold):
    ours, plain = (evaluate(GaussianNB(), CELLS, each, cv=3) for each in (hold(ILL), ILL))
    np.testing.assert_equal(
        [ours.pooled(), ours.predictions()], [plain.pooled(), plain.predictions()]
    )


def test_later_changes_to_the_data_do_not_reach_the_report():
    frame, target = pd.DataFrame(X), y.copy()
    found = evaluate({"a\x1b\n": Ridge()}, frame, target)
    frame[10], target[:] = y, 0
    assert (found.refit().n_features_in_, found.predictions()["y_true"].min()) == (10, y.min())
    assert "\x1b" not in str(found)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), KNeighborsRegressor()),
        foldwise.GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [3, 5]}),
    ],
)
def test_routed_weights_that_miss_the_model_are_refused(model):
    with config_context(enable_metadata_routing=True), pytest.raises(ValueError, match="reach"):
        evaluate(model, X, y, sample_weight=y)


def test_routed_weights_reach_a_pipelines_last_step():
    def mean(scaler, ridge):
        return evaluate(make_pipeline(scaler, ridge), X, y, sample_weight=y, cv=3).summary()["mean"]

    expected = mean(StandardScaler(), Ridge())
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        assert mean(scaler, Ridge().set_fit_request(sample_weight=True)) == approx(expected)


def test_weights_with_metadata_routing():
    expected = evaluate(Ridge(), X, y, sample_weight=y).summary()["mean"]
    with config_context(enable_metadata_routing=True):
        assert evaluate(Ridge(), X, y, sample_weight=y).summary()["mean"] == approx(expected)
