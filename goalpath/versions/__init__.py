"""The versions of ground truth. It lies below scoring and grading, which name the version that they used.

A *label* is one piece of ground truth as JSON: a case, or a row of a reference table. All that happens to the labels is
an entry in an append-only file beside them, and `History` is what the entries add up to. `journal.opened` is the only
way to write: it takes the lock, finishes what a crash interrupted, and logs edits made by hand.
"""
