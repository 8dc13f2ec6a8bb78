"""The `warehouse` block of clv.yml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from clv_tasks.config.section import Section

# The settings that only some types of warehouse read. The first is required, except on DuckDB.
_OWN_SETTINGS = {
    "duckdb": ("source_database", "schema_name"),
    "postgres": ("url_env", "schema_name"),
    "spark": ("url_env", "schema_name"),
    "profile": ("profile", "profiles_dir", "target"),
}


class WarehouseSettings(Section):
    type: Literal["duckdb", "postgres", "spark", "profile"] = "duckdb"
    schema_name: str = Field("clv", pattern=r"^[a-z][a-z0-9_]{0,62}$")
    sample_customers: int = Field(50_000, ge=1)
    main_group: tuple[str, ...] = ()  # categories; without any, the largest one
    memory_mb: int = Field(2000, ge=256)
    source_database: str | None = None  # the DuckDB file that holds the `table:` inputs
    url_env: str | None = None  # the variable that holds a postgresql:// or sc:// address
    profile: str | None = None
    profiles_dir: str = "~/.dbt"
    target: str | None = None

    @model_validator(mode="after")
    def _fit_the_type(self) -> Self:
        """An ignored `url_env` would look like a server while everything ran on DuckDB."""
        own = _OWN_SETTINGS[self.type]
        foreign = set().union(*_OWN_SETTINGS.values()) - set(own)
        if stray := sorted(foreign & self.model_fields_set):
            raise ValueError(f"{stray[0]} does not apply to type {self.type}. Change one of them")
        if self.type != "duckdb" and not getattr(self, own[0]):
            raise ValueError(f"type {self.type} needs `{own[0]}`")
        return self
