"""Bootstrap intervals: each quick route against calling the metric on every resample."""

from functools import partial, wraps

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from scipy import stats

from foldwise import metrics
from foldwise.metrics import _bootstrap, bootstrap_interval
from foldwise.metrics._intervals import get_metric_range

rng = np.random.default_rng(0)
TRUTH = rng.random(120) < 0.4
SCORES = ((rng.random(120) + 0.3 * TRUTH) / 1.4 + 0.01).round(2)
WORDS = pd.Series(np.array(["no", "yes"])[TRUTH * 1], index=rng.permutation(120))
MANY, CHANCES = rng.geometric(0.5, (2, 120)), rng.dirichlet([1, 1, 1], 120)


@pytest.fixture(autouse=True)
def _give_wrapped_metrics_their_range(monkeypatch):
    def get_range(metric, options):
        return get_metric_range(getattr(metric, "original", metric), options)

    monkeypatch.setattr(_bootstrap, "get_metric_range", get_range)


def wrap_metric(metric):
    """The same metric under its own name, as a function that no quick route recognizes."""
    if isinstance(metric, partial):
        return partial(wrap_metric(metric.func), **metric.keywords)
    wrapper = wraps(metric)(lambda *pair, **options: metric(*pair, **options))
    wrapper.original = metric
    return wrapper


@pytest.mark.parametrize("groups", [None, np.arange(120) % 17])
@pytest.mark.parametrize(
    ("metric", "truth", "predicted"),
    [
        (metrics.roc_auc_score, WORDS, SCORES),
        (metrics.average_precision_score, TRUTH, SCORES.tolist()),
        (partial(metrics.roc_auc_score, max_fpr=0.3), TRUTH, SCORES),
        (partial(metrics.roc_auc_score, multi_class="ovr"), np.arange(120) % 3, CHANCES),
        (partial(metrics.roc_auc_score, multi_class="ovo"), np.arange(120) % 3, CHANCES),
        (metrics.log_loss, WORDS, SCORES),
        (partial(metrics.brier_score_loss, pos_label="no"), WORDS, SCORES),
        (partial(metrics.f1_score, average="macro"), *MANY),
        (
            partial(metrics.f1_score, average="samples", zero_division=0),
            CHANCES > 0.3,
            CHANCES > 0.4,
        ),
        (partial(metrics.recall_score, pos_label="no"), WORDS, WORDS.to_numpy()[::-1]),
        (metrics.matthews_corrcoef, *MANY),
        (metrics.r2_score, SCORES, TRUTH),
        (metrics.median_absolute_error, SCORES, TRUTH),
        (metrics.d2_absolute_error_score, SCORES, TRUTH),
        (metrics.max_error, SCORES, TRUTH),
    ],
)
def test_quick_routes_give_the_plain_interval(metric, truth, predicted, groups, backend):
    options = {"n_resamples": 40, "groups": groups, "random_state": 0}
    plain = bootstrap_interval(wrap_metric(metric), truth, predicted, **options)
    assert bootstrap_interval(metric, truth, predicted, **options) == pytest.approx(plain)


def test_it_agrees_with_scipy_and_keeps_groups_whole():
    ends = stats.bootstrap(
        [SCORES], np.mean, method="percentile", confidence_level=0.8, random_state=0
    )
    mean = partial(bootstrap_interval, metrics.mean_absolute_error, confidence=0.8, random_state=0)
    found = mean(SCORES, 0 * SCORES)
    assert found == pytest.approx([SCORES.mean(), *ends.confidence_interval], abs=0.003)
    copies = np.tile(SCORES, 9)
    assert mean(copies, 0 * copies, groups=np.arange(1080) % 120) == pytest.approx(found)


@pytest.mark.parametrize("metric", [metrics.accuracy_score, metrics.mean_squared_error])
def test_weights_follow_their_rows(metric):
    quick, plain = (
        bootstrap_interval(partial(each, sample_weight=SCORES), *MANY, random_state=0)
        for each in (metric, wrap_metric(metric))
    )
    assert quick == pytest.approx(plain)


@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score", "recall_score"])
def test_interval_is_withheld_when_many_resamples_lack_a_class(name):
    truth = np.arange(120) == 5
    with pytest.warns(UserWarning, match="undefined on 3"):
        interval = bootstrap_interval(getattr(metrics, name), truth, truth, random_state=0)
    np.testing.assert_equal(tuple(interval), (1, np.nan, np.nan))


@pytest.mark.parametrize("library", [metrics, sklearn.metrics])
@pytest.mark.parametrize(("correct_count", "row_count"), [(20, 20), (19, 20), (0, 20), (3, 3)])
def test_accuracy_gets_exact_binomial_interval(library, correct_count, row_count):
    y_pred = np.arange(row_count) < correct_count
    interval = bootstrap_interval(
        library.accuracy_score, np.ones(row_count, bool), y_pred, n_resamples=200, random_state=0
    )
    expected = stats.binomtest(correct_count, row_count).proportion_ci()
    # Over a third of the resamples of 19 correct rows in 20 are perfect.
    expected_high = 1 if correct_count else expected.high
    assert interval[1:] == pytest.approx((expected.low, expected_high))


def test_perfect_accuracy_is_bounded_by_group_count():
    groups = np.arange(120) % 6
    interval = bootstrap_interval(metrics.accuracy_score, TRUTH, TRUTH, groups=groups)
    assert interval == pytest.approx((1, 0.025 ** (1 / 6), 1))


def test_rows_of_zero_weight_do_not_narrow_a_perfect_accuracy():
    metric = partial(metrics.accuracy_score, sample_weight=np.arange(120) < 20)
    interval = bootstrap_interval(metric, TRUTH, TRUTH, random_state=0)
    assert interval.low == pytest.approx(0.025 ** (1 / 20))


@pytest.mark.parametrize(
    "metric",
    [
        metrics.roc_auc_score,
        metrics.f1_score,
        metrics.mean_squared_error,
        lambda y_true, y_pred: np.mean(y_true == y_pred),
    ],
)
def test_interval_is_withheld_without_variance(metric):
    with pytest.warns(UserWarning, match="on every resample"):
        interval = bootstrap_interval(metric, TRUTH, TRUTH, n_resamples=50, random_state=0)
    assert np.isnan(interval[1:]).all()


@pytest.mark.parametrize("group_count", [2, 3, 4])
def test_interval_is_withheld_for_under_five_groups(group_count):
    groups = np.arange(120) % group_count
    with pytest.warns(UserWarning, match=f"at least 5 groups, got {group_count}"):
        interval = bootstrap_interval(
            metrics.mean_absolute_error, SCORES, 0 * SCORES, groups=groups
        )
    assert interval == pytest.approx((SCORES.mean(), np.nan, np.nan), nan_ok=True)


@pytest.mark.parametrize("group_count", [5, 10])
def test_interval_covers_skewed_error_with_few_groups(group_count):
    generator = np.random.default_rng(0)
    groups = np.arange(10 * group_count) // 10
    is_covered = []
    for seed in range(200):
        y = generator.normal(size=group_count)[groups] + 0.3 * generator.normal(size=len(groups))
        _, low, high = bootstrap_interval(
            metrics.mean_squared_error, y, 0 * y, groups=groups, n_resamples=100, random_state=seed
        )
        is_covered.append(0 <= low <= 1.09 <= high)
    assert np.mean(is_covered) >= 0.9


def test_interval_allows_for_a_rare_class():
    y_true = np.arange(1000) < 10
    y_pred = np.arange(1000) < 9
    interval = bootstrap_interval(metrics.recall_score, y_true, y_pred, random_state=0)
    assert interval.low <= stats.binomtest(9, 10).proportion_ci().low
    assert interval.high == 1


def test_misordered_indexes_are_refused():
    with pytest.raises(ValueError, match="different orders"):
        bootstrap_interval(metrics.accuracy_score, WORDS, WORDS.sort_index())


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("accuracy", {}, "must be a function"),
        (metrics.confusion_matrix, {}, "one number"),
        (metrics.accuracy_score, {"confidence": 95}, "confidence"),
        (metrics.accuracy_score, {"n_resamples": 10**12}, "n_resamples"),
        (metrics.accuracy_score, {"groups": [0] * 120}, "2 groups"),
    ],
)
def test_bad_requests_name_their_cause(metric, options, message):
    with pytest.raises(ValueError, match=message):
        bootstrap_interval(metric, *MANY, **options)
