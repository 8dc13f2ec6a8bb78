"""The `models` block of clv.yml."""

from clv_tasks.config.section import Section


class ModelSettings(Section):
    covariates: tuple[str, ...] = ()
