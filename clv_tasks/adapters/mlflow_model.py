"""The registered model. MLflow stores this file as code, so loading it needs no pickle."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from clv_tasks.targeting.scorer import Scorer


class CustomerScores(PythonModel):
    """Rows of a run's features.parquet in, the columns of its forecast.parquet out."""

    def load_context(self, context: Any) -> None:
        files = Path(context.artifacts["scorer"]).iterdir()
        self.scorer = Scorer.from_files({file.name: file.read_bytes() for file in files})

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.scorer.score(model_input)


set_model(CustomerScores())
