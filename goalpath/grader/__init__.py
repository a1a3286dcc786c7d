"""Ground truth that is a table: grading outputs against it, and grounding judges in it.

`reference` loads the table under its `mapping`, `join` pairs each output with its row, and `grading` applies one of the
`templates` to each pair. `judges` puts questions to a model, with the most similar rows as `examples`; it also serves
trajectories. `claims` checks a statement against a folder of `sources`.
"""
