"""One fit and its held-out predictions, for the tests of models."""

import numpy as np
from made_up import context_of

import errbar


def held_out(frame, spec, *overrides, needs="value"):
    """The last quarter's targets, and their predictions by a fit on the rest."""
    context = context_of(frame, *overrides, models={"m": spec})
    data, (train, test) = context.data, np.split(context.data.pool, [len(frame) * 3 // 4])
    fitted = errbar.fit(context.models[0], data, train, context.metric, 0, {needs})
    return data.y[test], getattr(fitted.predict(data, test, {needs}), needs)
