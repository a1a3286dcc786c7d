"""Turns live traffic into runs and cases.

The recorder has two halves that share only the journal. The first runs on the proxy's thread:

    proxy          forwards bytes unchanged and keeps a copy (`traffic`). `addresses` says whom it serves.
    cassette       stores responses, and answers equal requests in place of the upstream (`cassette_masking`)
    polling        reads Orchestrate's threads, in place of the proxy
    observer       parses the copy into an exchange, with a module of `formats`
    credentials    finds the keys with which a request authenticates, in case a message quotes one
    stitching      finds the exchange that it continues (by `fingerprints`), and appends the new messages, masked
    journal        the append-only file, which is all that a restart needs
                   (`journal_masking` takes a newly recognised secret out of earlier entries)

The second reads the journal on any other thread:

    grouping       decides which entries make up one run, sub-agents included
    side_requests  separates a client's own requests, such as for a summary, from the user's turns
    assembly       puts a run's messages in order
    saving         keeps the output folder up to date, without undoing what a person did there
    save_log       remembers which files the recorder wrote
    removed_values keeps what a person took out of a case out of the next one

Indexes are temporary databases that are rebuilt from the journal, so memory use stays constant.

`api.recording.record` connects all of these. `background_proxy` is the proxy without an output folder, for code that
only wants to see what an agent did. `model_routing` points this process's own clients at such proxies.
"""

DEFAULT_PORT = 8787
"""Shared by `record` and `evaluate --upstream`, so that an agent set up for one needs no change for the other."""

DEFAULT_TIMEOUT = 600.0
"""Seconds for which the upstream may be silent. Reasoning models take minutes."""
