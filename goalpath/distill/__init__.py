"""Turn a run into a case that accepts every correct way to do the task, and nothing else.

Start at `case.distill`. It reads the run as an `indexed_run` and picks what the run is judged by: its writes, or else
its `answers`. For each value in those, `value_sources` finds the turn or result that it came from, and the reads that
supplied a value become goals too. `arguments` decides how strictly each value is compared, `goals` and `edges` build
the graph, and `story` writes the instructions for the simulated user. `writer` saves the dataset.

    requested_facts, quoted_values      which values of a reply become keywords, and how they are spelled
    questions, field_names              what the user asked, and which fields of a result that names
    checks, searches, refusals          calls that are goals for their outcome, their documents, or their failure
    free_values, lists, relative_dates  arguments that another correct run may give differently
    model_choices                       what a model decides in place of these rules, if the user named one
    mutants                             wrong runs that the case must fail

Later changes to a case: `merge` and `merge_goals` combine the cases of several runs, `widen` lets one more run pass by
the edits in `widening_edits`, and `renaming` follows a renamed tool. `rule_suggestions` finds rules in a log.
`case_edits` has the small changes to a case's JSON that widening, the audit and the review app share.

A rule about one kind of argument belongs in `arguments`, with its test of the name or form in
`tools.argument_kinds`. Time must grow no faster than the run, so look values up in the indexes of `IndexedRun`, and
never loop over all calls for each call.
"""
