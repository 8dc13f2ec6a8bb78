# One image serves Airflow's components, its Celery workers and MLflow.
FROM python:3.11-slim-bookworm

# gpg encrypts mail files, and curl serves the health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl gnupg \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /opt/clv/source/
COPY clv_tasks /opt/clv/source/clv_tasks
COPY dags /opt/clv/source/dags
COPY dbt /opt/clv/source/dbt
COPY expectations /opt/clv/source/expectations
COPY docker/install.sh /opt/clv/install.sh
RUN sh /opt/clv/install.sh /opt/clv/source /opt/clv/venv

# Match the owner of the workspace folder that is mounted from the host.
ARG CLV_UID=1000
RUN useradd --create-home --uid "${CLV_UID}" clv \
    && install --directory --owner clv /home/clv/airflow/logs /home/clv/airflow /home/clv/mlflow
USER clv
WORKDIR /home/clv
ENV PATH=/opt/clv/venv/bin:$PATH \
    AIRFLOW_HOME=/home/clv/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/clv/source/dags \
    AIRFLOW__CORE__LOAD_EXAMPLES=false \
    DO_NOT_TRACK=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""
CMD ["clv", "--help"]
