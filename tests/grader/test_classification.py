import pytest

from goalpath import grade
from goalpath.grader.classification import NO_CLASS, Classes

CLASSES = Classes(["positive", "negative", "very positive", "spam", "not spam", "billing", "billing_issue", "1", "-1"])


@pytest.mark.parametrize(
    ("output", "label"),
    [
        ("**Positive.**", "positive"),
        ("Label: Billing Issue", "billing_issue"),
        ('{"label": "negative", "reason": "Nothing in it is positive."}', "negative"),
        ("The review is positive overall.", "positive"),
        ("The review is very positive overall.", "very positive"),
        ("This message is not spam.", "not spam"),
        ("It is negative, not positive.", "negative"),
        ("I would file it as billing_issue here.", "billing_issue"),
        ("Positive\nIt has one negative remark.", "positive"),
        ("-1", "-1"),
        ("very negative", NO_CLASS),
        ("not positive", NO_CLASS),
        ("It is positive or negative.", NO_CLASS),
        ("Positive. Actually, it is negative.", NO_CLASS),
        ("", NO_CLASS),
    ],
)
def test_the_class_is_read_from_the_output(output, label):
    assert CLASSES.read(output) == label


def test_figures_by_class_and_the_confusion_matrix():
    pairs = [("cat", "cat"), ("cat", "Cat"), ("cat", "dog"), ("dog", "dog"), ("dog", ""), ("fox", "dog")]
    result = grade([{"expected": e, "output": o} for e, o in pairs], "classification").summary.classification
    assert result.confusion == {"cat": {"cat": 2, "dog": 1}, "dog": {"dog": 1, NO_CLASS: 1}, "fox": {"dog": 1}}
    figures = [(one.precision, one.recall, one.f1, one.support) for one in result.classes.values()]
    assert figures == [(1, 2 / 3, 0.8, 3), (1 / 3, 0.5, 0.4, 2), (0, 0, 0, 1)]
    assert (result.accuracy, result.macro_f1) == (0.5, pytest.approx(0.4))
