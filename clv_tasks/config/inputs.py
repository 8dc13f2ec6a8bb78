"""The `inputs` block of clv.yml."""

from clv_tasks.config.section import Section


class Inputs(Section):
    orders: dict[str, object]
