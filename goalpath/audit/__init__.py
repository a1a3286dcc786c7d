"""Find and correct wrong ground truth: challenges to labels, and rulings on them.

A *label* is a case or a row of a reference table. A *challenge* proposes a change to one label, with evidence. A
*ruling* accepts or rejects it, and accepting makes the next version, which `goalpath.versions` stores.

    rounds            runs the challengers, and scores a round before and after its rulings
    run_challenger    challenges cases from their runs, using `case_runs`, `repairs` and `value_support`
    table_challenger  challenges rows from outputs that agree
    model_challenger  asks a model about each case (`case_challenger`, `model_edits`) or row (`row_challenger`)
    evidence          the policy, the transcripts, and the sources of a case's values
    challenges        collects what the challengers propose, and ranks it and records it in the ledger
    review_session    lists what an auditor rules on, with hidden `probes` whose right ruling is known
    rulings           applies a ruling, possibly with the auditor's own `label_edits`
    event_log         presents the ledger for reading

Challengers write nothing. To add one, write a function that adds a `Proposal` to a `ChallengeBatch`, and call it from
`rounds`. To teach the run challenger another kind of change, add a step in `repairs` and assess it in `run_challenger`.
The edits of a case themselves are in `goalpath.distill.case_edits`.
"""
