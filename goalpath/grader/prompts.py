# ruff: noqa
# fmt: off
from goalpath.llm.prompts import DATA_ONLY as ONLY_DATA  # MOVED
from goalpath.llm.prompts import TEXT_SCHEMA as TEXT  # MOVED
from goalpath.llm.prompts import build_prompt as as_data  # MOVED
from goalpath.llm.prompts import object_schema as reply_schema  # MOVED
from goalpath.llm.prompts import enum_schema as one_of  # MOVED
