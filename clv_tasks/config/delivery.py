"""The `delivery` block of clv.yml."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from clv_tasks.config.section import Section

# The name of an environment variable. The pattern refuses most secrets pasted in its place.
VariableName = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class SftpSettings(Section):
    host: str
    user: str
    port: int = Field(22, ge=1, le=65535)
    folder: str = "."
    known_hosts: str = "~/.ssh/known_hosts"
    key_file: str | None = None
    passphrase_env: VariableName | None = None
    password_env: VariableName | None = None
    timeout_seconds: float = Field(60, gt=0)

    @model_validator(mode="after")
    def _has_a_credential(self) -> Self:
        if not (self.key_file or self.password_env):
            raise ValueError("give key_file or password_env.")
        return self


class S3Settings(Section):
    bucket: str
    prefix: str = ""
    region: str | None = None
    endpoint_url: str | None = None
    profile: str | None = None


class DeliverySettings(Section):
    folder: str | None = None
    sftp: SftpSettings | None = None
    s3: S3Settings | None = None
    encrypt_to: str | None = None  # a file with the vendor's OpenPGP public key
    ledger_url_env: VariableName | None = None

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if sum(place is not None for place in (self.folder, self.sftp, self.s3)) > 1:
            raise ValueError("a list goes to one place. Keep one of folder, sftp and s3.")
        if self.folder and "://" in self.folder:
            raise ValueError("folder is a path on this machine. For a server, use sftp or s3.")
        return self
