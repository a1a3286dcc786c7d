"""`report.html`: one file that needs no network.

Python renders the summary and embeds the runs as JSON. The scripts in `assets` draw the list of cases and a run from
that, and put data into the page only as text nodes. Values reach them as text, since JavaScript rounds long numbers.
"""
