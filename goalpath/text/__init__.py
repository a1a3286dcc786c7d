"""Reading values in text. Nothing here knows about runs, cases or files.

`tokens` splits a text into dates, times, numbers, ids and words, with the help of `dates` and `lexicon`. Three
questions are answered on top of that:

- `keywords`: does this text contain this value?
- `provenance`: which of these texts or results could this value have come from?
- `fuzzy`: do these two texts say the same, apart from wording and typos?

`values` parses, walks and compares JSON values, and `patterns` runs users' regular expressions. Words of a language
belong in `lexicon`, and nowhere else.
"""
