"""Turn a run into a case that accepts every correct way to do the task, and nothing else.

Start at `case.distill`. It reads the run as a `conversation` and picks what the run is judged by: its writes, or else
its `answers`. For each value in those, `sources` finds the turn or result that it came from, and the reads that
supplied a value become goals too. `arguments` decides how strictly each value is compared, `goals` and `edges` build
the graph, and `story` writes the instructions for the simulated user. `merge` combines the cases of several runs.

A rule about one kind of argument belongs in `arguments`, with its test of the name or form in `kinds`. Time must grow
no faster than the run, so look values up in the conversation's indexes, and never loop over all calls for each call.
"""
