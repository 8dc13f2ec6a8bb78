# Airflow with Celery workers, PostgreSQL and MLflow. docs/operating.md shows how to write .env.
name: clv

x-airflow: &airflow
  image: clv-tasks
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args: {CLV_UID: "${CLV_UID:-1000}"}
  restart: unless-stopped
  environment:
    CLV_CONFIG: /workspace/clv.yml
    CLV_NOTIFY: ${CLV_NOTIFY:-}
    CLV_POSTGRES_URL: postgresql+psycopg2://clv:${POSTGRES_PASSWORD:?}@postgres/clv
    AIRFLOW_ADMIN_PASSWORD: ${AIRFLOW_ADMIN_PASSWORD:?}
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?}
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    AIRFLOW__CELERY__RESULT_BACKEND: db+postgresql+psycopg2://clv:${POSTGRES_PASSWORD:?}@postgres/airflow
    AIRFLOW__CELERY__WORKER_CONCURRENCY: "2"
    # Longer than a task's time-out, or Redis would hand a running task to a second worker.
    AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__VISIBILITY_TIMEOUT: "21600"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?}
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /home/clv/password.json
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://clv:${POSTGRES_PASSWORD:?}@postgres/airflow
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC: postgresql+asyncpg://clv:${POSTGRES_PASSWORD:?}@postgres/airflow
  volumes:
    - ${CLV_WORKSPACE:?the folder that holds clv.yml}:/workspace
    - airflow-logs:/home/clv/airflow/logs
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-health: &health {interval: 30s, timeout: 30s, retries: 5, start_period: 60s}

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: clv
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      POSTGRES_DB: airflow
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *health
      # Over TCP, because the server that runs databases.sql listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, clv]

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep PONG]

  migrate:
    <<: *airflow
    restart: "no"
    command: [airflow, db, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *airflow
    command:
      - sh
      - -c
      - |
        printf '{"admin": "%s"}' "$$AIRFLOW_ADMIN_PASSWORD" > /home/clv/password.json
        exec airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, "http://localhost:8080/api/v2/version"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  worker:
    <<: *airflow
    command: [airflow, celery, worker, --skip-serve-logs]
    init: true
    depends_on:
      api-server: {condition: service_healthy}
      mlflow: {condition: service_healthy}
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - >-
          celery --app airflow.providers.celery.executors.celery_executor.app
          inspect ping --destination "celery@$$(hostname)"

  mlflow:
    <<: *airflow
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --workers=1
      - --artifacts-destination=/home/clv/mlflow
      - --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://clv:${POSTGRES_PASSWORD:?}@postgres/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    volumes: ["mlflow:/home/clv/mlflow"]
    # MLflow has no sign-in, so it is published on loopback alone.
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, "http://localhost:5000/health"]

volumes:
  airflow-logs:
  mlflow:
  postgres:
