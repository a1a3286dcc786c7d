"""What all stored models share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

FORMAT_VERSION = 1


def _validate_version(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(f"this is format {version}, and this goalpath reads up to {FORMAT_VERSION}. Upgrade goalpath")
    return version


FormatVersion = Annotated[int, AfterValidator(_validate_version)]


class Frozen(BaseModel):
    """Data in a format of our own, where an unknown key is a typing mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True)


class Open(BaseModel):
    """Data in a format shared with other tools, whose keys are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, use_attribute_docstrings=True)
