"""The rules of a verdict, its judge, and metrics.

One run is scored by `run_scorer.score_run`, in these steps:

1. `prepared` works out what the case needs, once for all of its runs.
2. `candidates` finds the calls and replies that could meet each goal. `arguments` compares a call with a goal,
   `matchers` applies what is under `goalpath.matchers`, and `bindings` supplies values that differ from run to run.
   `extra_arguments` allows harmless ones, `lookups` matches reads by their outcome, and `replies` matches texts.
   `call_index` keeps this quick in a long run.
3. `assignment` gives each goal an event so that every edge is kept and no write is left over, using `bipartite`.
4. If that is impossible, `findings` explains what is wrong with the closest assignment.
5. `run_checks` checks the run as a whole, with `confirmation` and `unsupported_claims`, and `rules` applies
   `rules.yaml`. `agent_context` says what the agent had been told.
6. `judge` asks a model about the meaning of replies, if the user named one, and `metrics` counts.

Around that, `dataset_scorer` scores many runs, `parallel` does so in several processes, `case_validation` finds faults
in cases and `rule_validation` in rules, `scanner` judges runs that have no case, and `regressions` compares two
scorings.

To add a matcher, see `matchers`. To add a cause of failure, name it in `schemas.verdict.Cause` and report it in
`findings.explain_failure`.
"""
