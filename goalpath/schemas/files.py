# ruff: noqa
# fmt: off
from goalpath.files.disk import StrPath as StrPath  # MOVED
from goalpath.files.disk import MAX_FILE_BYTES as MAX_FILE_BYTES  # MOVED
from goalpath.files.disk import reading as reading  # MOVED
from goalpath.files.disk import read_bytes as read_bytes  # MOVED
from goalpath.files.disk import read_text as read_text  # MOVED
from goalpath.files.disk import read_json as read_json  # MOVED
from goalpath.files.disk import writing as writing  # MOVED
from goalpath.files.disk import write_text as write_text  # MOVED
from goalpath.files.disk import write_json as write_json  # MOVED
from goalpath.files.disk import safe_name as safe_name  # MOVED
from goalpath.text.json_text import parse_json as parse_json  # MOVED
from goalpath.text.json_text import MAX_NESTING as MAX_NESTING  # MOVED
from goalpath.text.encoding import decode as decode  # MOVED
