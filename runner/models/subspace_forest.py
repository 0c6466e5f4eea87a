"""Where `errbar.SubspaceForest` still points."""

from importlib import import_module

SubspaceForest = import_module("errbar.engines.trees.subspace_forest").SubspaceForest
