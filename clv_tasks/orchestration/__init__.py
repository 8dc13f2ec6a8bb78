"""Where Airflow meets the steps: task wrappers, the in-process launcher and `clv up`."""
