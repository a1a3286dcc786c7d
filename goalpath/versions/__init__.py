"""The history of a dataset or a reference table. Scoring and grading use it to name the version that they read.

A *label* is one piece of ground truth as JSON: a case, or a row of a table. Everything that happens to the labels is
an entry (`entries`) in an append-only file beside them (`ledger`), and replaying the entries gives the versions, the
state of each challenge, and any conflicts that a git merge left (`history`). `ledger.open_ledger` is the only way to
write: it takes the lock, finishes a write that a crash interrupted, and logs edits made by hand.

A `LabelStore` connects a ledger to the user's files: `case_folder` for cases and `table_file` for tables. To version
another kind of ground truth, implement that protocol. `datasets` is the entry point for scoring, and imports the rest
only if there is a ledger. `diffs` describes a change in words, and merges the changes of two git branches.
"""
