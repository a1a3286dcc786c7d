"""From a run to a case that accepts every correct way to do the task, and nothing else.

`case.distill` is the way in. It reads a run as a `conversation`, and starts from what the run is judged by: its writes,
or else its `answers`. For each value in those, `sources` tells where it came from. The reads that supplied one become
goals too, and each flow of a value becomes an edge. `arguments` decides how strictly each value is compared.
"""
