"""OpenTelemetry traces as runs.

`spans` takes spans out of whichever envelope holds them, and `tree` tells what each one is and for whom it works.
`prompts` and `executions` know the attribute names under which frameworks record a model's messages and a tool's
call. `conversations` groups traces into runs, `dialogue` finds what each model call added to the conversation, and
`calls` joins the calls that a model asked for to the spans that ran them, so that each is counted once.
"""
