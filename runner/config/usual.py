"""What each built-in experiment starts from, as conf/experiment has it."""

from functools import cache

from . import catalogue
from .tree import Tree, merge
from .yaml_text import read_yaml


@cache
def usual(experiment: str = "") -> Tree:
    """Its `settings`, `models` and `test_size`. Any other name, as a plug-in's, gets those that all share."""
    shared = read_yaml(catalogue.CONF / "experiment" / "_shared.yaml")
    if experiment not in catalogue.names("experiment"):
        return shared
    return merge(shared, read_yaml(catalogue.find("experiment", experiment)))


def usual_settings(experiment: str) -> Tree:
    return usual(experiment).get("settings", {})
