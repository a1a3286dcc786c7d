# ruff: noqa
# fmt: off
from goalpath.evaluator.run_scorer import score_run as score_run  # MOVED
from goalpath.evaluator.run_scorer import score_prepared as verdict_on  # MOVED
from goalpath.evaluator.run_scorer import error_verdict as error_verdict  # MOVED
from goalpath.evaluator.run_scorer import KEYWORDS_ONLY as KEYWORDS_ONLY  # MOVED
