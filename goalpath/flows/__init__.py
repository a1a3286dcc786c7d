"""Group runs by what they did, to pick a suite from a log and to see what a suite lacks.

`flow` says what the flow of a run is, and of a case. `sampling` picks typical runs of each flow, and `coverage`
compares a dataset with the tools and with the flows of real traffic. Both read runs as a stream.
"""
