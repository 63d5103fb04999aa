"""Circle growth beside the nearest-neighbour rule, by cross-validation."""

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nm_agents.circles.classifier import CircleGrowthClassifier
from nm_envs.core.kernel import Floats, Ints

FOLDS = 10


def accuracies(values: Floats, colours: Ints) -> dict[str, float]:
    """The share of rows that each classifier gets right when they are held out.

    Rows are dealt to the folds class by class, which also suits a class with a single row. Their
    order in the table makes no difference.
    """
    order = np.random.default_rng(0).permutation(np.lexsort((*values.T, colours)))
    order = order[np.argsort(colours[order], kind="stable")]
    values, colours = values[order], colours[order]
    folds = PredefinedSplit(np.arange(len(order)) % FOLDS)
    models = {"circle growth": CircleGrowthClassifier(), "1-NN": KNeighborsClassifier(1)}
    shares = {}
    for name, model in models.items():
        guesses = cross_val_predict(
            make_pipeline(StandardScaler(), model), values, colours, cv=folds
        )
        shares[name] = float(np.mean(guesses == colours))
    return shares
