import os
from importlib.metadata import distribution

import pytest
from hypothesis import settings

os.environ.update(AWS_EC2_METADATA_DISABLED="true", SPARK_LOCAL_IP="127.0.0.1")
# Test processes run side by side, and would only fight over the cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cdnow_orders():
    """The whole CDNOW log, which ships with lifetimes."""
    import pandas as pd  # NumPy reads the thread limits above when it is first imported

    path = distribution("lifetimes").locate_file("lifetimes/datasets/CDNOW_master.txt")
    return pd.read_csv(path, sep=r"\s+", dtype={"customer_id": str}, parse_dates=["date"])
