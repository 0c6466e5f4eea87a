"""One chain of self-training: a supervised fit, and then rounds that add the rows it is sure of."""

import numpy as np

import errbar
from errbar import Model, Prediction

CLASSIC = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"}
#: What each round records. Of the rows added so far, `checked` had a hidden label and `right` were given it.
COLUMNS = ("added", "checked", "right", "score", *CLASSIC)
_NEEDS = ("value", "proba")


def supervised(model: Model, trial: "errbar.Trial") -> Prediction:
    return _first(model, trial).take(slice(len(trial.test)))


def self_trained(
    model: Model, threshold: float, rounds: int, positives_only: bool, trial: "errbar.Trial"
) -> Prediction:
    """It notes each round's COLUMNS. After a round that adds nothing, no later one could differ."""
    train, labels, left = trial.train, trial.data.y[trial.train], trial.unlabelled
    prediction, tested = _first(model, trial), len(trial.test)
    record = np.zeros((rounds + 1, len(COLUMNS)))
    record[:, 3:] = _scores(trial, prediction)
    for number in range(1, rounds + 1):
        assert prediction.proba is not None
        proba = prediction.proba[tested:]
        guess = np.ones(len(left), np.intp) if positives_only else proba.argmax(axis=1)
        sure = proba[np.arange(len(left)), guess] > threshold
        if not sure.any():
            break
        hidden = trial.data.y[left[sure]]
        train, labels, left = np.r_[train, left[sure]], np.r_[labels, guess[sure]], left[~sure]
        prediction = trial.predict(model, train=train, y=labels, rows=np.r_[trial.test, left], needs=_NEEDS)
        record[number, 0] = sure.sum()
        record[number:, 1:3] += np.sum(hidden >= 0), np.sum(hidden == guess[sure])
        record[number:, 3:] = _scores(trial, prediction)
    trial.note(rounds=record, labelled=len(trial.train), unlabelled=len(trial.unlabelled))
    return prediction.take(slice(tested))


def _first(model: Model, trial: "errbar.Trial") -> Prediction:
    """Round 0, of the test rows and then the unlabelled ones."""
    return trial.predict(model, rows=np.r_[trial.test, trial.unlabelled], needs=_NEEDS)


def _scores(trial: "errbar.Trial", prediction: Prediction) -> list[float]:
    return [trial.score(prediction), *(trial.score(prediction, name) for name in CLASSIC)]
