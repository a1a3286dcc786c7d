"""Comparing two scorings, or two gradings."""

from goalpath.api.inputs import require_path
from goalpath.files.disk import StrPath
from goalpath.grader.comparison import compare_scores, load_scores
from goalpath.grader.grades import Grades
from goalpath.masking.masker import mask
from goalpath.schemas.comparison import Comparison
from goalpath.schemas.verdict import Results


def compare(
    before: Results | Grades | StrPath,
    after: Results | Grades | StrPath,
    *,
    significant_only: bool = False,
    allow_missing: bool = False,
) -> Comparison:
    """Compare two scorings case by case, or two gradings row by row, which gives a `GradeComparison`.

    Each side is a `Results`, a `Grades`, a folder of reports, or a `results.json`.
    A regression is a drop that is more than noise or, unless `significant_only`, any newly failing case. Runs that
    could not be judged are left out, with a warning. A case that had a judged run before and has none after is in
    `not_judged`, unless it was taken out of the dataset, or has no runs and `allow_missing` is set.
    Raises `InputError` if a side cannot be read, or if the two have no judged case in common.
    """
    old = before if isinstance(before, Results | Grades) else load_scores(require_path(before, "before", Results))
    new = after if isinstance(after, Results | Grades) else load_scores(require_path(after, "after", Results))
    return mask(compare_scores(old, new, significant_only=significant_only, allow_missing=allow_missing))
