"""`--replay`: answer an agent's tool calls from recorded runs, so that no tool runs.

    recordings    the recorded calls, each with the writes that came before it
    staleness     whether a write may have changed what a call returns
    dates         moving the dates that a case counts from the day of the run
    replayer      which recorded result a call gets, in one trial
    interception  which trial a running tool belongs to, and `@replayable`
    frameworks    making sure, before any trial, that a Python agent's tools will be intercepted
    trial         one trial under replay: its start, its turns, and its run after a miss

Each framework's module in `agents/` sends its tools to `interception.find_replayer`.
"""
