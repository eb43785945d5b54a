"""One split's score is luck of the draw. Five folds show the spread."""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

import foldwise

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = foldwise.train_test_split(X, y, test_size=0.2, random_state=0)
one_split = LinearRegression().fit(X_train, y_train).score(X_test, y_test)
print(f"One split gives an R2 of {one_split:.3f}.\n")

folds = foldwise.KFold(5, shuffle=True, random_state=1)
report = foldwise.evaluate(LinearRegression(), X, y, cv=folds, scoring="r2")
print(report)
report.plot(held_out=one_split).figure.savefig("one_split_or_five.png")
