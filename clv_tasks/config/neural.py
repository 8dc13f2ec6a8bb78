"""The `neural` block of clv.yml."""

from clv_tasks.config.section import Section


class NeuralSettings(Section):
    enabled: bool = True
