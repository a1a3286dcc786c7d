"""What all stored models share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

FORMAT_VERSION = 1
"""Of every stored file but a case."""
CASE_FORMAT_VERSION = 2


def readable_up_to(latest: int) -> AfterValidator:
    def validate(version: int) -> int:
        if version > latest:
            raise ValueError(f"this is format {version}, and this goalpath reads up to {latest}. Upgrade goalpath")
        return version

    return AfterValidator(validate)


FormatVersion = Annotated[int, readable_up_to(FORMAT_VERSION)]


class NoExtraKeysModel(BaseModel):
    """Data in a format of our own, where an unknown key is a typing mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ExtraKeysModel(BaseModel):
    """Data in a format shared with other tools, whose keys are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)
