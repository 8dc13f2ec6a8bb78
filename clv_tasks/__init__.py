"""Decide which customers are worth a mailing, and show the proof."""

import os

# Nothing phones home. These libraries read their switches when they are first imported.
os.environ.update(
    DO_NOT_TRACK="1",
    GX_ANALYTICS_ENABLED="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
)
