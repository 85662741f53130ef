"""What may be written to workspaces, members and accounts, for validation and OpenAPI alike."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_RETENTION_DAYS = 3650

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f]*$"
    ),
]
Password = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00]*$")]
RoleName = Literal["viewer", "developer", "admin", "owner"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class WorkspaceFields(Strict):
    name: Name
    retention_days: int = Field(
        30, ge=1, le=MAX_RETENTION_DAYS, description="How long matches are kept."
    )


class WorkspaceDeletion(Strict):
    name: Name = Field(description="The workspace's name, to confirm.")


class MemberFields(Strict):
    role: RoleName


class InvitationFields(Strict):
    name: Name = Field(description="Whom it is for, as a reminder.")
    role: RoleName = "viewer"


class AccountFields(Strict):
    username: str = Field(min_length=1, max_length=150, pattern=r"^[A-Za-z0-9@.+_-]*$")
    password: Password


class Acceptance(Strict):
    secret: Name = Field(description="The last part of the invitation's link.")


class PasswordChange(Strict):
    current_password: Password
    new_password: Password


class AccessTokenFields(Strict):
    name: Name
    expires_in_days: int | None = Field(90, ge=1, le=3650, description="Null never expires.")
