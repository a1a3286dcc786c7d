"""Live traffic to runs and cases.

    proxy, tunnel       pass bytes on, and hand over a copy of each exchange      (on the proxy's thread)
    polling             or read Orchestrate's threads instead
    observer            decode the copy, read it with a module of `formats`, and redact it
    stitching           find the exchange that it continues, and append only what is new to the
    journal             which is the one thing that the two halves share, and all that a restart needs
    grouping, assembly  read the journal back as runs, sub-agents included          (on any other thread)
    saving              keep the folder's cases and runs in step, except those that a person has edited

Indexes are scratch databases that are rebuilt from the journal, so memory stays level.

`recording.record` joins all of these. `tap.tap` is the same proxy without a folder or cases, for code that wants to see
what an agent did: its `conversations` gives the messages of one `X-Goalpath-Session` value, of one trace id, or of
everything since a moment.
"""

DEFAULT_PORT = 8787
"""Of `record` and of `evaluate --upstream`, so that an agent which was set up for one needs no change for the other."""
