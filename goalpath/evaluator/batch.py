# ruff: noqa
# fmt: off
from goalpath.evaluator.dataset_scorer import ScoredRun as Scored  # MOVED
from goalpath.evaluator.dataset_scorer import DatasetScorer as Scorer  # MOVED
