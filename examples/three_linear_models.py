"""Choose among three sets of features, and refit the winner on all the rows."""

from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import foldwise


def on_columns(*columns):
    picker = make_column_transformer(("passthrough", list(columns)))
    return make_pipeline(picker, LinearRegression())


BODY_MASS, PRESSURE = 2, 3
X, y = load_diabetes(return_X_y=True, scaled=False)
models = {
    "body mass": on_columns(BODY_MASS),
    "blood pressure": on_columns(PRESSURE),
    "both": on_columns(BODY_MASS, PRESSURE),
}
report = foldwise.evaluate(models, X, y)
print(report)
print(f"\nThe coefficients of {report.best!r}: {report.refit()[-1].coef_.round(2)}")
