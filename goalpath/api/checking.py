"""Looking for faults in cases and their rules."""

import os

from goalpath.api.inputs import CasesInput, ToolsInput, resolve_cases, resolve_tools
from goalpath.evaluator.case_validation import CheckResult, check_cases
from goalpath.evaluator.rule_validation import find_rule_faults
from goalpath.files.cases import find_nested_cases, list_case_files
from goalpath.files.rules import find_rules_file
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError


def check(cases: CasesInput, *, tools: ToolsInput | None = None) -> CheckResult:
    """Look for faults in cases, and return all of them. With `tools`, goals are compared with their definitions too.

    The `rules.yaml` beside the cases is checked too. A file that cannot be read is reported in the result. Raises
    `InputError` if there are no cases at all, or if the tools cannot be loaded.
    """
    sources = (
        list_case_files(cases) if isinstance(cases, str | os.PathLike) else resolve_cases(cases).dataset.cases.values()
    )
    definitions = resolve_tools(tools)
    found = check_cases(sources, definitions)
    faults, unreadable = [], list(find_nested_cases(cases).values()) if isinstance(cases, str | os.PathLike) else []
    try:
        if file := find_rules_file(cases):
            faults = list(find_rule_faults(file, definitions))
    except InputError as error:
        unreadable += str(error).split("\n")
    more = {"faults": (*found.faults, *faults), "unreadable": (*found.unreadable, *unreadable)}
    return mask(found.model_copy(update=more))
