"""The `mailing.layout` block of clv.yml: the file as the vendor wants it."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from clv_tasks.config.section import Section

PostalField = Literal[
    "first_name",
    "last_name",
    "name",
    "company",
    "address1",
    "address2",
    "city",
    "region",
    "postal_code",
    "country",
]


class Column(Section):
    """A field of the list, or a constant `value` such as the vendor's job number."""

    field: Literal["customer_id", "key_code", PostalField, "email"] | None = None
    value: str | None = None
    header: str | None = None
    max_length: int | None = Field(None, ge=1, le=1000)

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, column: Any) -> Any:
        return {"field": column} if isinstance(column, str) else column

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.field is None) == (self.value is None):
            raise ValueError("give either `field` or a constant `value`")
        if not self.title:
            raise ValueError("a constant `value` needs a `header`")
        return self

    @property
    def title(self) -> str:
        return self.header or self.field or ""


class Layout(Section):
    format: Literal["csv", "fixed", "xlsx"] = "csv"
    columns: tuple[Column, ...] | None = Field(None, min_length=1)
    header: bool | None = None
    delimiter: str = ","
    quote_all: bool = False
    encoding: str = "utf-8"
    line_end: Literal["crlf", "lf"] = "crlf"
    uppercase: bool = False
    transliterate: bool = False
    misfits: Literal["stop", "skip"] = "stop"
    name: str | None = None

    @property
    def file_name(self) -> str:
        return self.name or f"mail_list.{'txt' if self.format == 'fixed' else self.format}"

    @property
    def has_header(self) -> bool:
        return self.format != "fixed" if self.header is None else self.header

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError("name an encoding such as utf-8, cp1252 or ascii") from None
        return encoding

    @field_validator("name")
    @classmethod
    def _is_plain_file_name(cls, name: str | None) -> str | None:
        if name is None:
            return None
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
            raise ValueError("use letters, digits, dots, hyphens and underscores only")
        if name.lower() == "manifest.json":
            raise ValueError("the manifest has that name; choose another")
        return name

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        if not re.fullmatch(r'[^"\r\n\w]', self.delimiter) or not self.delimiter.encode(
            self.encoding, "ignore"
        ):
            raise ValueError(
                'the delimiter is one character of the encoding, such as ";" or "\\t" for a tab'
            )
        titles = [column.title for column in self.columns or ()]
        if len(set(titles)) < len(titles):
            raise ValueError("two columns have the same header; give one another `header`")
        if self.format == "fixed":
            if not self.columns or not all(column.max_length for column in self.columns):
                raise ValueError("fixed width needs `columns`, each with a `max_length`")
            if len(" ".encode(self.encoding)) != 1:
                raise ValueError("fixed width needs an encoding such as utf-8, cp1252 or ascii")
        return self
