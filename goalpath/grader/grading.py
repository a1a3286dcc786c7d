# ruff: noqa
# fmt: off
from goalpath.grader.grade_table import grade_table as grade_against  # MOVED


def __getattr__(name):  # TEMPORARY, until goalpath/__init__.py names api.grading
    if name == "grade":
        from importlib import import_module
        return import_module("goalpath.api.grading").grade
    raise AttributeError(name)
