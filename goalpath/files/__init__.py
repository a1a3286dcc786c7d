"""Reading and writing users' files. A format is detected from the content, and an error names the file and the place.

- `disk`: text and JSON files, atomic writes, locks and safe names. Every other module reads and writes through it.
- `cases`, `runs`: goalpath's own files. `run_records` splits a file of runs, and `shards` shares it out.
- `rules`: a dataset's `rules.yaml`, which `rule_renaming` edits in place.
- `tables`: `text_tables` and `workbooks` as rows. `stories` and `reference` build on it. To add a table format, write a
  function that returns `grid.GridRow`s, and detect the format in `tables.read_table`.
- `documents`: the text of a Markdown, HTML or PDF file. `policy` reads an agent's instructions.
- `overwrite_checks`: keeps a command's output off its inputs, with `own_reports` to recognise earlier reports.

Other people's formats are converted in `goalpath.formats`. Datasets are written by `goalpath.distill.writer`, and
`tools.json` by `goalpath.tools.sources`.
"""
