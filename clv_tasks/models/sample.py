"""A weighted sample of customers, for figures about the whole base that need not read it all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import Floats
from clv_tasks.models.beta_geo import BetaGeoNBD
from clv_tasks.models.covariates import as_frame, one_row_each
from clv_tasks.models.pareto_nbd import ParetoNBD
from clv_tasks.models.rows import Positions, distinct, thin

PurchaseModel = ParetoNBD | BetaGeoNBD

SAMPLE_ROWS = 4000


@dataclass(frozen=True)
class Sample:
    """Exact while there are few distinct rows, such as ten years of birthdays."""

    rows: Positions
    weights: Floats
    frame: pd.DataFrame | None

    @classmethod
    def of(cls, columns: list[Floats], covariates: Any = None) -> "Sample":
        if not len(columns[0]):
            raise NotEnoughData("There are no customers. Give at least one.")
        frame = None if covariates is None else one_row_each(as_frame(covariates), len(columns[0]))
        if frame is not None and not frame.empty:
            hashes = pd.util.hash_pandas_object(frame, index=False)
            columns = [*columns, hashes.to_numpy(np.float64)]
        rows, counts = distinct(columns)
        chosen, weights = thin(counts, SAMPLE_ROWS)
        return cls(rows[chosen], weights, frame)

    def covariates(self) -> Any:
        return None if self.frame is None else self.frame.iloc[self.rows]
