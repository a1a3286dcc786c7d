# ruff: noqa
# fmt: off
from goalpath.llm.model import UnusableReplyError as UnusableReplyError  # MOVED
