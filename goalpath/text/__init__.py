"""Reading values in text. Nothing here knows about runs, cases or files.

`tokens` splits a text into dates, times, numbers, ids and words, with the help of `dates` and `lexicon`. These
questions are answered on top of that:

- `keywords`: does this text contain this value, in any spelling (`terms`)?
- `answer_check`: does it give the value as its answer?
- `negation`: does it say yes or no, and report a success or a failure?
- `amounts`: can this sum of money be computed from those numbers?
- `provenance`: which of these texts or results could this value have come from?
- `fuzzy`: do these two texts say the same, apart from wording and typos (`spelling`)?

`values` parses, walks and compares JSON values, `records` reads tables in a result, and `patterns` runs users' regular
expressions. `encoding` and `json_text` turn bytes into text and JSON.

Words that are known in every supported language belong in `lexicon`. The mostly English word lists of `answer_check`
and `terms` are in `english`.
"""
