# ruff: noqa
# fmt: off
from goalpath.llm.model import UnusableReplyError as UnusableReplyError  # MOVED
from goalpath.llm.structured_output import object_schema as object_schema  # MOVED
