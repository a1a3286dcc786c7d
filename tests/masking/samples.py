"""Fake credentials, joined from pieces so that no scanner takes them for real."""

OPENAI_KEY = "sk-" + "proj-" + "Zq81mVx0Lk" * 4
AWS_KEY = "AK" + "IA" + "Q7RW4XK2M9PL3TZB"
GITHUB_TOKEN = "gh" + "p_" + "a9Xk27Lm" * 4 + "Qr5t"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiI0MiJ9." + "k3Jd82mQx7" * 4
KEY_BODY = "MIIEvQ7x" * 8
PRIVATE_KEY = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{KEY_BODY}\n{KEY_BODY}\n-----END RSA " + "PRIVATE KEY-----"
PASSWORD = "tulip" + "Gate47"
DB_PASSWORD = "marmot" + "88blue"
DB_URL = "postgres://" + f"app:{DB_PASSWORD}@db.example:5432/shop"
OPAQUE = "f3k9" + "x72mq8w1zr65bt04"
"""In no known format: only a label or the environment shows that it is a secret."""
