"""Labels as they come from files: near-duplicates, dtype object, text and Arrow dictionaries."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import foldwise
from foldwise import metrics
from foldwise._inputs.similar_labels import describe_similar_labels
from foldwise._inputs.targets import convert_object_labels
from support import CONTAINERS, assert_same_splits

POSITIONS = np.arange(60)


@pytest.mark.parametrize("variant", ["Yes", "yes ", "\N{NO-BREAK SPACE}YES"])
@pytest.mark.parametrize("repeat_count", [1, 2000])
@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda labels: [np.nan, None, *labels],
        lambda labels: pd.Series([None, *labels], dtype="string"),
        lambda labels: pl.Series([None, *labels]),
        lambda labels: pa.array([None, *labels]),
        lambda labels: pd.DataFrame({"site": 1, "answer": labels}),
    ],
)
def test_similar_labels_are_quoted(variant, repeat_count, convert):
    message = describe_similar_labels("y", convert(["yes", "no", variant] * repeat_count))
    assert "'yes'" in message
    assert repr(variant) in message


@pytest.mark.parametrize("container", CONTAINERS)
def test_distinct_labels_are_not_similar(container):
    assert describe_similar_labels("y", CONTAINERS[container](POSITIONS % 7)) is None


@pytest.mark.parametrize(
    "values", [None, 3, [], [{}, "a"], [[1], [1, 2]], np.full((2, 2, 2), "a"), sparse.eye(3)]
)
def test_invalid_labels_are_not_similar(values):
    assert describe_similar_labels("y", values) is None


def test_check_splits_reports_similar_labels_and_groups():
    groups = [f"P{index // 6}" for index in range(59)] + ["p7 "]
    findings = foldwise.check_splits(2, POSITIONS, ["yes", "Yes"] * 30, groups=groups).findings
    assert "y has the labels 'yes' and 'Yes'" in findings[0]
    assert "groups has the labels 'P7' and 'p7 '" in findings[1]


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float64])
def test_object_labels_act_as_their_plain_dtype(dtype):
    plain = pd.Series(POSITIONS % 3 == 0, POSITIONS + 5, name="label").astype(dtype)
    objects = plain.astype(object)
    pd.testing.assert_series_equal(convert_object_labels(objects), plain)
    assert convert_object_labels(objects.to_numpy()).dtype == dtype
    frame = pd.DataFrame({"label": objects, "text": "a"})
    pd.testing.assert_frame_equal(convert_object_labels(frame), frame.assign(label=plain))
    assert frame["label"].dtype == object
    for cv in (foldwise.StratifiedKFold(), foldwise.StratifiedShuffleSplit(random_state=0)):
        assert_same_splits(cv.split(plain, objects), cv.split(plain, plain))
    predicted = np.roll(plain, 1) + plain.to_numpy()
    for metric in (metrics.f1_score, metrics.roc_auc_score, metrics.classification_report):
        assert metric(objects, predicted) == metric(plain, predicted)


@pytest.mark.parametrize(
    "y",
    [
        None,
        [True, False],
        POSITIONS,
        pd.DataFrame({"label": [0, 1]}),
        pd.Series(["1", "2"], dtype=object),
        *(np.array(values, object) for values in ([], [1, "a"], [1, None], [2**60 + 1, 0.5])),
        np.array([2**70, 1], object),
    ],
)
def test_other_targets_are_returned_unconverted(y):
    assert convert_object_labels(y) is y


@pytest.mark.parametrize("row_count", [12, 60])
@pytest.mark.parametrize("convert", [list, np.array, pd.Series])
def test_a_quantity_held_as_text_is_not_classes(row_count, convert):
    prices = POSITIONS[:row_count] * 1.25
    text = convert([str(price) for price in prices])
    check = foldwise.check_splits(3, prices, text)
    assert check.ok
    assert check.table == foldwise.check_splits(3, prices, prices).table
    ax = foldwise.plot_splits(3, prices, text, ax=Figure().subplots())
    assert ax.get_yticklabels()[-1].get_text() == "y"


def test_a_survival_target_is_summarized_by_field():
    y = np.rec.fromarrays([POSITIONS % 2 == 0, POSITIONS + 0.5], names="event,time")
    check = foldwise.check_splits(2, POSITIONS, y)
    assert check.ok
    assert (check.table["mean y[0]"], check.table["mean y[1]"]) == ([0.5, 0.5], [15, 45])
    assert len(foldwise.plot_splits(2, POSITIONS, y, ax=Figure().subplots()).images) == 4


@pytest.mark.parametrize("y", [np.full((60, 2), "a"), np.arange(240).reshape(60, 2, 2)])
def test_other_multioutput_targets_can_be_checked(y):
    assert foldwise.check_splits(2, POSITIONS, y).ok
    assert foldwise.plot_splits(2, POSITIONS, y, ax=Figure().subplots()).get_title() == "KFold"


def make_dictionary(codes, values):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), pa.array(values))


DICTIONARY_FORMS = {
    "array": lambda array: array,
    "chunks": lambda array: pa.chunked_array([array[:1], array[1:]]),
    "table": lambda array: pa.table({"a": array}),
    "series": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
    "frame": lambda array: pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(array)}),
}


@pytest.mark.parametrize("form", DICTIONARY_FORMS)
@pytest.mark.parametrize(
    "array", [make_dictionary([0, 1, None, 0], [1, 5]), make_dictionary([0, 1, 2, 0], [1, 5, None])]
)
def test_a_null_in_an_arrow_dictionary_is_rejected(form, array):
    column = DICTIONARY_FORMS[form](array)
    for metric in (metrics.mean_absolute_error, metrics.accuracy_score):
        with pytest.raises(ValueError, match=r"missing values.*first at row 2"):
            metric(column, [1, 5, 5, 1])
    with pytest.raises(ValueError, match=r"missing values.*first at row 2"):
        foldwise.assign_folds(4, 2, groups=column)


@pytest.mark.parametrize("form", DICTIONARY_FORMS)
def test_large_integers_in_an_arrow_dictionary_stay_distinct(form):
    ids = [2**60 + offset for offset in range(4)]
    column = DICTIONARY_FORMS[form](make_dictionary([0, 1, 2, 3], [*ids, None]))
    assert foldwise.LeaveOneGroupOut().get_n_splits(groups=column) == 4
    assert metrics.max_error(column, np.array(ids[::-1])) == 3
