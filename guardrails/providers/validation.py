from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from guardrails.workspaces.changes import Invalid

Fields = TypeVar("Fields", bound=BaseModel)


def validated(schema: type[Fields], data: Mapping[str, Any]) -> Fields:
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        problems = {
            str(p["loc"][0]): p["msg"].removeprefix("Value error, ") for p in error.errors()
        }
        raise Invalid(problems) from None
