"""The same results, errors and warnings as scikit-learn, over every option."""

import inspect

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as reference

from foldwise import metrics
from support import CONTAINERS, NUMBER_CONTAINERS, assert_close, assert_same_outcome

NAMES = [name for name in metrics.__all__ if not name.startswith(("get_", "bootstrap"))]
FAMILY = {name: getattr(metrics, name).__code__.co_filename.rpartition("_")[2] for name in NAMES}
OF_NUMBERS = [name for name in NAMES if FAMILY[name] == "regression.py"]
OF_SCORES = [name for name in NAMES if FAMILY[name] in ("ranking.py", "probability.py")]
OF_LABELS = [name for name in NAMES if name not in OF_NUMBERS + OF_SCORES]
OPTIONS = {
    "adjusted": [False, True],
    "alpha": [0, 0.2, 1],
    "average": ["binary", "micro", "macro", "weighted", "samples", None],
    "beta": [0, 0.5, 2, np.inf],
    "digits": [0, 4, 14],
    "drop_intermediate": [False, True],
    "force_finite": [False, True],
    "k": [1, 2, 3],
    "labels": [None, None, [0, 1], [1, 0], [2, 0], [0, 1, 2], [0, 1, 2, 3], [1, 7]],
    "max_fpr": [None, None, 0.3, 1],
    "multi_class": ["raise", "ovr", "ovo"],
    "multioutput": ["raw_values", "uniform_average", "variance_weighted", [1, 2, 0.5]],
    "normalize": [False, True],
    "output_dict": [True],
    "pos_label": [0, 1, 1],
    "power": [-1, 0, 1, 1.5, 2, 3],
    "samplewise": [False, True],
    "scale_by_half": ["auto", False, True],
    "weights": [None, "linear", "quadratic"],
    "zero_division": ["warn", 0, 1],
}


def parameters(function):
    return inspect.signature(function).parameters


def draw_options(name, rng, row_count):
    choices = OPTIONS | {
        "sample_weight": [
            None,
            rng.integers(1, 4, row_count),
            rng.random(row_count) * (np.arange(row_count) % 3 < 2),
        ]
    }
    if name == "confusion_matrix":
        choices["normalize"] = [None, "true", "pred", "all"]
    if name != "jaccard_score":
        choices["zero_division"] = ["warn", 0, 1, np.nan]
    return {
        option: choices[option][rng.integers(len(choices[option]))]
        for option, declared in parameters(getattr(metrics, name)).items()
        if option in choices
        and (rng.random() < 0.7 or declared.default is declared.empty or option == "output_dict")
    }


def assert_parity(name, *arguments, **options):
    assert_same_outcome(
        lambda: getattr(metrics, name)(*arguments, **options),
        lambda: getattr(reference, name)(*arguments, **options),
        assert_close,
    )


def make_labels(rng, row_count, classes):
    truth = rng.integers(0, classes, row_count)
    return truth, np.where(rng.random(row_count) < 0.6, truth, rng.integers(0, classes, row_count))


def scored(rng, row_count, classes, lone, levels):
    truth = rng.integers(0, classes, row_count)
    scores = rng.integers(1, levels, (row_count, classes)) * (
        1.0 + (truth[:, None] == range(classes))
    )
    scores /= scores.sum(axis=1, keepdims=True)
    return truth, scores[:, 1] if lone else scores


def measured(rng, shape):
    truth = rng.gamma(2, 3, shape)
    return truth, truth * rng.uniform(0.3, 2, shape)


rngs = st.integers(0, 2**32).map(np.random.default_rng)
lengths = st.sampled_from([1, 2, 5, 17, 100, 513, 1100])


@pytest.mark.parametrize("name", NAMES)
def test_signatures_match_scikit_learn(name):
    actual, expected = (parameters(getattr(library, name)) for library in (metrics, reference))
    assert [(p.name, p.kind, repr(p.default)) for p in actual.values()] == [
        (p.name, p.kind, repr(p.default)) for p in expected.values()
    ]


@pytest.mark.parametrize("name", OF_LABELS)
@given(rng=rngs, row_count=lengths, classes=st.sampled_from([1, 2, 2, 3, 16, 17, 300]))
def test_label_metrics_match_scikit_learn(name, rng, row_count, classes):
    assert_parity(name, *make_labels(rng, row_count, classes), **draw_options(name, rng, row_count))


@pytest.mark.parametrize("name", OF_LABELS)
@given(
    rng=rngs,
    row_count=lengths,
    convert=st.sampled_from([np.array, sparse.csr_array, sparse.coo_matrix]),
)
def test_multilabel_metrics_match_scikit_learn(name, rng, row_count, convert):
    assume(
        convert is np.array
        or name not in ("confusion_matrix", "cohen_kappa_score", "balanced_accuracy_score")
    )
    truth, predicted = (convert((rng.random((row_count, 4)) < 0.4).astype(int)) for _ in range(2))
    assert_parity(name, truth, predicted, **draw_options(name, rng, row_count))


@pytest.mark.parametrize("name", OF_SCORES)
@given(
    rng=rngs,
    row_count=lengths,
    shape=st.sampled_from([(2, True), (2, True), (2, False), (3, False), (4, False)]),
    levels=st.sampled_from([3, 10**9]),
)
def test_score_metrics_match_scikit_learn(name, rng, row_count, shape, levels):
    truth, scores = scored(rng, row_count, *shape, levels)
    assume(len(set(truth)) > 1 or shape == (2, True))
    assert_parity(name, truth, scores, **draw_options(name, rng, row_count))


@pytest.mark.parametrize("name", OF_SCORES)
@given(rng=rngs, row_count=st.sampled_from([2, 9, 40]))
def test_multilabel_score_metrics_match_scikit_learn(name, rng, row_count):
    options = draw_options(name, rng, row_count)
    options.pop("labels", None)
    assert_parity(
        name, rng.integers(0, 2, (row_count, 5)), rng.random((row_count, 5)).round(1), **options
    )


@pytest.mark.parametrize("name", OF_NUMBERS)
@given(
    rng=rngs,
    row_count=lengths,
    outputs=st.sampled_from([(), (1,), (3,)]),
    shift=st.sampled_from([0, 0, -3]),
)
def test_regression_metrics_match_scikit_learn(name, rng, row_count, outputs, shift):
    truth, predicted = measured(rng, (row_count, *outputs))
    truth = truth.round() if rng.random() < 0.3 else truth
    assume(row_count == 1 or np.ptp(truth, axis=0).all())
    assert_parity(name, truth + shift, predicted, **draw_options(name, rng, row_count))


def make_typical_input(name, row_count, classes=2):
    """Arguments and options that the metric accepts."""
    rng = np.random.default_rng(0)
    accepted = parameters(getattr(metrics, name))
    options = {"beta": 2, "average": "macro", "k": 1, "multi_class": "ovr", "output_dict": True}
    options = {option: value for option, value in options.items() if option in accepted}
    if name in OF_NUMBERS:
        return measured(rng, row_count), options
    if name in OF_LABELS:
        return make_labels(rng, row_count, 2 if "likelihood" in name else classes), options
    classes = 2 if "curve" in name else classes
    return scored(rng, row_count, classes, classes == 2, 1000), options


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("classes", "weighted"), [(2, False), (2, True), (3, False), (20, True)])
def test_long_inputs_give_one_answer_on_every_backend(name, classes, weighted, each_backend):
    rows = 70_001 if classes == 20 and name in OF_SCORES else 300_001
    arguments, options = make_typical_input(name, rows, classes)
    if weighted and name != "max_error":
        options["sample_weight"] = np.random.default_rng(1).random(rows)
    first, *others = each_backend(lambda: getattr(metrics, name)(*arguments, **options))
    assert_close(first, getattr(reference, name)(*arguments, **options))
    for other in others:
        np.testing.assert_equal(other, first)


@pytest.mark.parametrize(
    "spread",
    [
        lambda u: u - 0.5,
        lambda u: -u,
        lambda u: (u - 0.5).round(1),
        lambda u: 1 - u**20,
        lambda u: np.exp(1400 * (u - 0.5)),
        lambda u: np.where(u < 1e-4, -u, 1 + u * 1e-12),
        lambda u: np.sort(u),
        lambda u: (u * 2**62).astype(np.int64) // 2**50 + 2**60,
    ],
)
@pytest.mark.parametrize("row_count", [900, 150_000])
def test_scores_of_any_distribution(spread, row_count):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, row_count), spread(rng.random(row_count))
    for name in ("roc_auc_score", "average_precision_score", "roc_curve", "precision_recall_curve"):
        assert_parity(name, truth, scores)
        assert_parity(name, truth, scores, sample_weight=np.where(truth, 0.75, 0.125))
    by_class = np.where(truth, 0.7, 0.1)
    assert_parity("roc_curve", truth, scores, sample_weight=by_class)
    # Weights by class leave the AUC as it is, but scikit-learn's running sum of them drifts.
    found = metrics.roc_auc_score(truth, scores, sample_weight=by_class)
    assert_close(found, reference.roc_auc_score(truth, scores))


@pytest.mark.parametrize(
    "name", ["roc_auc_score", "average_precision_score", "roc_curve", "precision_recall_curve"]
)
@pytest.mark.parametrize("row_count", [900, 150_000])
def test_float32_scores_give_the_float64_result(name, row_count):
    # scikit-learn rounds some intermediate results to the dtype of the scores.
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, row_count), rng.random(row_count).astype(np.float32)
    for weights in (None, np.where(truth, 0.75, 0.125)):
        actual = getattr(metrics, name)(truth, scores, sample_weight=weights)
        expected = getattr(reference, name)(truth, scores.astype(float), sample_weight=weights)
        assert_close(actual, expected)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("row_count", [50, 5000])
def test_labels_in_every_container(container, row_count):
    convert = CONTAINERS[container]
    truth, predicted = make_labels(np.random.default_rng(0), row_count, 4)
    predicted[predicted == 2] = 5
    for metric in (metrics.accuracy_score, metrics.confusion_matrix, metrics.matthews_corrcoef):
        assert_close(metric(convert(truth), convert(predicted)), metric(truth, predicted))
    (truth, scores), _ = make_typical_input("log_loss", row_count, 3)
    assert metrics.log_loss(convert(truth), scores) == metrics.log_loss(truth, scores)


@pytest.mark.parametrize("container", NUMBER_CONTAINERS)
def test_numbers_in_every_container(container):
    convert = NUMBER_CONTAINERS[container]
    truth, predicted, weights = np.random.default_rng(0).integers(0, 2, (3, 700)) * [[1], [3], [2]]
    for metric in (metrics.r2_score, metrics.median_absolute_error, metrics.roc_auc_score):
        found = metric(convert(truth), convert(predicted), sample_weight=convert(weights))
        assert found == metric(truth, predicted, sample_weight=weights)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("row_count", [6, 2000])
def test_bad_input_is_rejected(name, row_count):
    (truth, predicted), options = make_typical_input(name, row_count)
    metric = getattr(metrics, name)
    for bad in (np.nan, np.inf, -np.inf):
        spoiled = np.where(np.arange(row_count) == row_count - 2, bad, 0)
        for arguments in ((truth + spoiled, predicted), (truth, predicted + spoiled)):
            with pytest.raises(ValueError, match=f"row {row_count - 2}"):
                metric(*arguments, **options)
    for arguments, message in [
        ((truth[:0], predicted[:0]), "empty"),
        ((truth, predicted[1:]), "match"),
    ]:
        with pytest.raises(ValueError, match=message):
            metric(*arguments, **options)
    if name != "max_error":
        for weights in (
            np.zeros(row_count),
            np.full(row_count, np.nan),
            np.ones(row_count + 1),
            np.ones((row_count, 2)),
        ):
            with pytest.raises(ValueError, match="sample_weight"):
                metric(truth, predicted, sample_weight=weights, **options)


@pytest.mark.parametrize("convert", [np.array, np.float64, np.bool_, lambda y: y.astype(str)])
@pytest.mark.parametrize(
    "options", [{}, {"digits": 14}, {"target_names": ["n", "a long name here"]}]
)
def test_report_text_matches_scikit_learn(convert, options):
    truth, predicted = map(convert, make_labels(np.random.default_rng(0), 50, 2))
    for weights in (None, np.arange(50) / 4):
        found, expected = (
            library.classification_report(truth, predicted, sample_weight=weights, **options)
            for library in (metrics, reference)
        )
        assert found == expected
