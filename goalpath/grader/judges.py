"""TEMPORARY: `judge_for` goes once its callers use `api.scoring.resolve_judge`."""

from collections.abc import Mapping

from goalpath.evaluator.judge import Judge, ModelJudge
from goalpath.files.disk import StrPath
from goalpath.grader.examples import DEFAULT_EXAMPLES, load_examples
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import Progress, ignore_progress


def judge_for(
    model: str,
    *,
    api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = DEFAULT_EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    progress: Progress = ignore_progress,
) -> Judge:
    """The judge with this litellm name. With a `reference`, it is shown that many of its rows as `examples`."""
    index = None
    if reference:
        index = load_examples(
            reference,
            mapping=mapping,
            count=examples,
            embedder=embedder,
            embedder_api_base=embedder_api_base,
            judge=model,
            api_base=api_base,
            progress=progress,
        )
    return ModelJudge(cached_model(model, api_base), index)
