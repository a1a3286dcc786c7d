"""Grading a table of outputs against a reference table.

`grade_table` runs the whole job: `outputs_table` reads the outputs and joins each to its reference row, a template from
`templates` grades each row, and the result is one of the types in `grades`. The templates compare texts (`matching`),
JSON (`json_fields`) or labels (`classification`), measure ranked lists (`ranking`), check claims against documents
(`fact_check`), or ask a judge, who is shown the most similar reference rows (`examples`). `figures` sums up the rows,
and `comparison` tells what changed between two gradings. The reference itself is read by `goalpath.files.reference`.

To add a template, write a function that takes a `GradingJob` and returns a `RowGrader`, and list it in
`templates.TEMPLATES`.
"""
