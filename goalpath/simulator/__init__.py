"""Making runs: a scripted, simulated or real user talks to a live agent.

`agents` has one module for each kind of agent. `trial` plays one case once, on a `stage` that holds the agent, the user
model and the setup. `evaluation` has `schedule` play all trials, here or on a `cluster`, and keeps them in a `store`.
"""
