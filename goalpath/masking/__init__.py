"""Keeping secrets and personal data out of what goalpath writes and prints.

A secret is replaced by a placeholder that depends on its value alone. Equal values stay equal, so a value can still be
followed from a result into a call, and a raw run can be compared with a masked case on any machine.

    secret_names   which names call their value a secret, and which values are plausible under them
    detection      finding secrets in text, by their format or by the words before them
    placeholders   the placeholder of a value, and the environment variable that supplies it again
    known_values   finding a known secret again, escaped or cut off
    traversal      visiting every text of a message, a JSON value or a model
    masker         learning the secrets of a run, and replacing them everywhere in it
    case_secrets   making a run and a case agree on which secrets are masked
    redaction      `--redact`: e-mail addresses, phone numbers, card numbers and the user's own patterns
    personal_data  finding those addresses and numbers

Mask a run as a whole, before anything is derived from it or shortened. A new key format is one line in `detection`.
"""
