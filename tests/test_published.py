"""Results that others have published for scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import foldwise
from foldwise import cross_val_score


def test_ames(data_directory):
    houses = pd.read_csv(data_directory / "Ames.csv")
    X, y = houses[["GrLivArea"]], houses["SalePrice"]
    X_train, X_test, y_train, y_test = foldwise.train_test_split(
        X, y, test_size=0.2, random_state=42
    )
    assert LinearRegression().fit(X_train, y_train).score(X_test, y_test) == approx(
        0.4789, abs=5e-5
    )
    cv = foldwise.KFold(5)
    assert [len(test) for _, test in cv.split(X)] == [516, 516, 516, 516, 515]
    scores = cross_val_score(LinearRegression(), X, y, cv=cv)
    assert scores == approx([0.4884, 0.5412, 0.5214, 0.5454, 0.4673], abs=5e-5)


def test_bikes(data_directory):
    bikes = pd.read_csv(data_directory / "bikeDetails.csv")
    bikes["km"], y = np.log(bikes["km_driven"]), np.log(bikes["selling_price"])
    options = {"cv": 5, "scoring": "neg_mean_squared_error"}
    scores = [
        cross_val_score(LinearRegression(), bikes[columns], y, **options)
        for columns in (["year"], ["km"], ["year", "km"])
    ]
    by_year = [-0.33432825, -0.39699181, -0.22164746, -0.20264027, -0.38421905]
    assert scores[0] == approx(by_year, abs=5e-9)
    assert np.sqrt(-np.mean(scores, axis=1)) == approx([0.5549, 0.6021, 0.518], abs=5e-5)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            DecisionTreeClassifier(max_depth=6, random_state=2023),
            [0.80793319, 0.76409186, 0.78914405],
        ),
        (KNeighborsClassifier(15), [0.97222222, 0.96875, 0.97212544, 0.97909408, 0.97560976]),
    ],
)
def test_digits(model, expected):
    digits = load_digits(return_X_y=True)
    X, _, y, _ = foldwise.train_test_split(*digits, test_size=0.2, random_state=2023)
    scores = cross_val_score(model, X, y, cv=len(expected))
    assert scores == approx(expected, abs=5e-9)
