"""What people and CI systems read. Nothing here computes a score.

In the terminal, each kind of result has a module (`score_report`, `grade_report`, `comparison_report`, `audit_report`),
and all print through `console`, which masks secrets and escapes control characters. `report_files` writes the files of
an output folder from a stream of runs, with `html_page` for the page; `grade_files` and `grade_page` do so for a graded
table. Both pages are built by `pages` from `assets`. `diagram` and `transcript` lay out one case and one run, for both
the terminal and the page, and `display_names` has the wording that they share.

`case_summary` puts a case in plain words, and `flow_report` prints samples and coverage.
`disk_buffer` and `top_k` keep a report's memory constant.

To add a report file, see `report_files`. A new cause of failure needs a label in `display_names.CAUSES`.
"""
