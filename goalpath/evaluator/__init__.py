"""The rules of a verdict.

`scoring.score_run` is the way in. It lays a run out as a `timeline` of calls and replies, finds the `candidates` for
each goal (by `arguments`, `keywords`, `bindings` and `failures`), and has `search` assign them so that every edge is
kept and every write (see `effects`) is accounted for. If no assignment exists, `findings` says what is wrong with the
closest one.
"""
