"""Make runs by having a scripted, simulated or real user talk to a live agent.

One conversation is `conversation_loop.play_conversation(user, session, ...)`. It knows nothing of cases or files.
The user comes from `scripted_user` or `users`, and the session from one of the `agents`.

An evaluation builds on that:

- `config` has the settings, and `trials` turns each case into one trial per repeat.
- `trial_runner` plays one trial: the setup, the conversation, then the checks in `incomplete_runs`.
- `evaluation` schedules the trials, here or through `dask_trials`, and `run_store` saves their runs.
- `replay` answers tool calls from recordings, `cassette_routing` answers model requests, and `spending` counts those.

`chat_session` is the same with a person as the user. `user_code` keeps the user's Python from blocking or ending
goalpath. `live_messages` reads the agent's messages and prints them.
"""
