"""The `polynomial` kind: a linear model on all products of the features."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

MAX_TERMS = 20_000


class _Polynomial(BaseEstimator):
    linear: ClassVar[Any]

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if (terms := math.comb(X.shape[1] + self.degree, self.degree)) > MAX_TERMS:
            raise ValueError(f"degree {self.degree} gives {terms:,} terms; the limit is {MAX_TERMS:,}")
        self.pipeline_ = make_pipeline(PolynomialFeatures(self.degree), StandardScaler(), self.linear())
        self.pipeline_.fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.predict(X)


class PolynomialRegressor(RegressorMixin, _Polynomial):
    linear = LinearRegression


class PolynomialClassifier(ClassifierMixin, _Polynomial):
    linear = LogisticRegression

    @property
    def classes_(self) -> np.ndarray:
        return self.pipeline_.classes_

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.predict_proba(X)
