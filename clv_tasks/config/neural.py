"""The `neural` block of clv.yml."""

from datetime import date

from pydantic import Field

from clv_tasks.config.section import Section


class NeuralSettings(Section):
    enabled: bool = True  # in the study
    hidden_units: int = Field(32, ge=4, le=256)
    batch_customers: int = Field(128, ge=16, le=2048)
    max_epochs: int = Field(40, ge=1, le=1000)
    patience_epochs: int = Field(4, ge=1)
    futures: int = Field(50, ge=1, le=1000)  # simulated for each customer
    mailings: bool = True  # whether the LSTM reads them
    events: dict[str, tuple[date, ...]] = {}  # such as a sale's days, past and planned
    clumpiness: bool = False
