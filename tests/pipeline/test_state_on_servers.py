"""The set-up for workers that share no disk."""

import os
import secrets
import subprocess
import sys
import time

import httpx
import psutil
import pytest
import sqlalchemy as sa
from mlflow import MlflowClient

pytestmark = pytest.mark.servers


@pytest.fixture
def database_url():
    server, name = os.environ["CLV_TEST_POSTGRES_URL"], f"shop_{secrets.token_hex(4)}"
    engine = sa.create_engine(server.replace("://", "+psycopg2://"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"create database {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def mlflow_uri(tmp_path, free_port):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1"]
    command += ["--host=127.0.0.1", "--backend-store-uri=sqlite:///mlflow.db"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with psutil.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL) as server:
        for _ in range(180):
            try:
                httpx.get(f"http://127.0.0.1:{port}/health")
                break
            except httpx.TransportError:
                time.sleep(1)
        yield f"http://127.0.0.1:{port}"
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_a_draft_is_explained_published_and_voided(new_shop, database_url, mlflow_uri, monkeypatch):
    import boto3  # an extra, which `make test` goes without

    s3, bucket = boto3.client("s3"), secrets.token_hex(6)
    assert s3.meta.endpoint_url == os.environ["CLV_TEST_S3_ENDPOINT"]
    s3.create_bucket(Bucket=bucket)
    shop = new_shop(customers=1200)
    shop.configure(
        runs=f"s3://{bucket}/runs",
        connections={"SHOP_DATABASE": "shop.uri"},
        warehouse={"type": "postgres", "url_env": "SHOP_DATABASE"},
        delivery={"ledger_url_env": "SHOP_DATABASE"},
        tracking={"uri": mlflow_uri},
    )

    def stored(name):
        key = f"{draft['run_dir'].removeprefix(f's3://{bucket}/')}/{name}"
        return s3.get_object(Bucket=bucket, Key=key)["Body"].read()

    def aliases():
        return set(MlflowClient(mlflow_uri, mlflow_uri).get_registered_model("clv").aliases)

    monkeypatch.setenv("AIRFLOW_CONN_SHOP", database_url)
    draft = shop.clv("run", "--draft")
    assert b"is a draft" in stored("report.html")
    assert aliases() == set()
    local = ("runs", ".clv/ledger.sqlite", ".clv/warehouse.duckdb", ".clv/mlflow.db")
    assert [name for name in local if (shop.root / name).exists()] == []

    monkeypatch.setenv("SHOP_DATABASE", database_url)
    assert shop.clv("publish", draft["run_dir"])["status"] == "published"
    sent = (shop.root / "outbox" / draft["campaign"] / "mail_list.csv").read_bytes()
    assert sent == stored("mail_list.csv")
    assert b"was published" in stored("report.html")
    assert aliases() == {"champion"}
    assert shop.clv("explain", sent.decode().splitlines()[1].split(",")[0])["decision"] == "mail"

    shop.clv("void", draft["campaign"])
    assert b"voided" in stored("report.html")
    assert aliases() == set()
