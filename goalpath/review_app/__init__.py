"""`goalpath review`: a local web app for reading and correcting ground truth.

    server      the routes, and the refusal of requests from other sites
    workspace   the cases and runs in memory, kept in step with the files
    edits       what a click changes in a case or a row
    changes     saving and undoing, as versions in the ledger of `goalpath.versions`
    marks       who found a case right or a run wrong, which changes no case
    views       cases and runs as the page shows them, with secrets masked
    challenges  the items of an audit, and where their quotations come from

The page in `assets` draws with the report's components. It never sends a case back, only edits, so a masked value
cannot end up in a file. Each edit is sent with the digest of the case that the page showed.
"""
