"""Run the same cases with and without reflection, and say whether it helped."""

from reflexion.evals.evaluation import evaluate
from reflexion.evals.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
