"""How outputs are to be graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goalpath.grader.examples import EXAMPLES, Examples
from goalpath.grader.reference import Reference
from goalpath.llm.cached import cached_embedder, cached_model
from goalpath.llm.model import Model
from goalpath.llm.vectors import Progress, Vectors, unwatched
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `grade`. Each template reads those that concern it."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    output_mapping: Mapping[str, str] = field(default_factory=dict)
    dataset_version: int | None = None
    labels: str | None = None
    k: int | None = None
    threshold: float | None = None
    loose: bool = False
    judge: str | None = None
    api_base: str | None = None
    examples: int = EXAMPLES
    embedder: str | None = None
    embedder_api_base: str | None = None
    sources: StrPath | None = None
    jobs: int = 1
    progress: Progress = unwatched

    def __post_init__(self) -> None:
        for name, value, least in (("k", self.k, 1), ("examples", self.examples, 0), ("jobs", self.jobs, 1)):
            if value is not None and value < least:
                raise InputError(f"{name} is {value}. Give a whole number of at least {least}.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"The threshold is {self.threshold}. Give a number from 0 to 1.")

    def threshold_or(self, default: float) -> float:
        return default if self.threshold is None else self.threshold

    def model(self) -> Model:
        if self.judge is None:
            raise InputError("This template needs a judge. Name one with --judge MODEL, such as openai/gpt-4o-mini.")
        return cached_model(self.judge, self.api_base)

    def vectors(self) -> Vectors:
        """A named embedder is served where the judge is, unless it has another provider or its own address."""
        providers = {name.rpartition("/")[0].partition("/")[0] for name in (self.judge, self.embedder) if name}
        shared = self.api_base if self.embedder and len(providers) == 1 else None
        return cached_embedder(self.embedder, self.embedder_api_base or shared, self.progress)

    def grounding(self, reference: Reference | None) -> Examples | None:
        return Examples(reference, self.vectors(), self.examples) if reference and self.examples else None
