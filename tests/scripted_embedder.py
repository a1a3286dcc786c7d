"""A scripted embedding model, on loopback. Texts are alike if they share words."""

import json
import re
import zlib
from http.server import BaseHTTPRequestHandler

from tests.loopback_server import LoopbackServer


def word_counts(text):
    vector = [0.01] + [0.0] * 255
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


class WordEmbedder:
    """The same vectors without a server. It breaks down when it has seen `limit` texts."""

    name = "words"

    def __init__(self, limit=None):
        self.texts = []
        self.limit = limit

    def embed(self, texts):
        if self.limit is not None and len(self.texts) >= self.limit:
            raise KeyboardInterrupt
        self.texts += texts
        return [word_counts(text) for text in texts]


class ScriptedEmbedder(LoopbackServer):
    def __init__(self, status=200):
        self.texts = []
        self.status = status
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"
        self.flags = ["--embedder", "openai/words", "--embedder-api-base", self.url]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        embedder = self.server.owner
        embedder.texts += texts
        data = [{"object": "embedding", "index": n, "embedding": word_counts(text)} for n, text in enumerate(texts)]
        answer = {
            "object": "list",
            "model": "words",
            "data": data[::-1],
            "usage": {"prompt_tokens": 1, "total_tokens": 1},
        }
        body = json.dumps(answer if embedder.status == 200 else {"error": {"message": "scripted failure"}}).encode()
        self.send_response(embedder.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
