"""PostgreSQL, Spark and a dbt profile give what DuckDB gives, for the simulated retailer."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

from clv_tasks.adapters.warehouse import erase_customer
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.adapters.warehouse.marts import MARTS
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.backtest_policies import backtest_policies
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.measure_mailings import measure_mailings
from clv_tasks.steps.score_customers import score_customers
from clv_tasks.steps.select_list import select_list

pytestmark = pytest.mark.servers

TODAY = date(2026, 7, 1)
IDS = [f"C{number:07}" for number in range(1, 41)]


def run_to_list(shop):
    run = shop.build(trigger=TODAY, dag="study")
    for step in (fit_models, backtest_policies, score_customers, measure_mailings, select_list):
        step(run)
    return run


@pytest.fixture(scope="module")
def reference(new_shop):
    shop = new_shop()
    config = write_retailer(shop.root, customers=1500, today=TODAY)
    shop.settings = yaml.safe_load(config.read_text()) | {"warehouse": {"sample_customers": 1000}}
    shop.publish("2026-04", date(2026, 4, 8), mailed=IDS[:30], held_out=IDS[30:])
    return shop, run_to_list(shop)


@pytest.fixture
def twin(reference, shop):
    """The same files, ledger and hashing key, with the orders in a table of the engine."""

    def on(**warehouse):
        skipped = shutil.ignore_patterns("runs", "dbt", "warehouse.*")
        shutil.copytree(reference[0].root, shop.root, ignore=skipped, dirs_exist_ok=True)
        shop.settings = json.loads(json.dumps(reference[0].settings))
        shop.settings["warehouse"] |= warehouse
        return shop

    return on


def move_orders_to_a_table(shop, reference):
    """Returns a query for its contents."""
    ours = shop.settings["warehouse"]["schema_name"]
    with open_warehouse(reference[0].workspace) as duck:
        orders = duck.fetch("select * from clv.raw_orders order by amount")
    with open_warehouse(shop.workspace) as warehouse:
        warehouse.schema = f"{ours}_shop"
        warehouse.create_schema()
        warehouse.put("sales", orders)
    shop.settings["inputs"]["orders"] = {"table": f"{ours}_shop.sales"}
    return f"{ours}_shop.sales", orders.num_rows


def assert_same_results(run, expected):
    for name in [*MARTS, "contacts", "suppressions", "order_days"]:
        ours, theirs = (
            pq.read_table(str(r.folder.path / f"{name}.parquet")) for r in (run, expected)
        )
        assert theirs.num_rows, name
        pd.testing.assert_frame_equal(
            ours.to_pandas(), theirs.to_pandas(), check_exact=True, obj=name
        )
        assert ours.schema.types == theirs.schema.types, name
    forecasts = (r.folder.read_table("forecast.parquet") for r in (run, expected))
    pd.testing.assert_frame_equal(*forecasts, rtol=1e-9)
    assert run.folder.read_bytes("mail_list.csv") == expected.folder.read_bytes("mail_list.csv")
    assert expected.folder.read_json("selection.json")["pieces"] > 50


def assert_erases(shop):
    erase_customer(shop.workspace, IDS[0])
    for table in ("raw_orders", "raw_customers", "raw_ledger", "features"):
        left = set(shop.rows(table).customer_id)
        assert (IDS[0] in left, IDS[1] in left) == (False, True), table


@pytest.fixture
def postgres():
    import psycopg2

    schema = f"clv_{uuid.uuid4().hex[:8]}"
    with closing(psycopg2.connect(os.environ["CLV_TEST_POSTGRES_URL"])) as connection:
        connection.autocommit = True
        yield connection, schema
        connection.cursor().execute(f"drop schema if exists {schema}, {schema}_shop cascade")


def test_postgres_with_a_user_who_may_only_read_the_source(reference, twin, postgres, monkeypatch):
    connection, schema = postgres
    shop = twin(type="postgres", url_env="CLV_TEST_POSTGRES_URL", schema_name=schema)
    source, _ = move_orders_to_a_table(shop, reference)
    server, admin = connection.info, connection.cursor()
    admin.execute(
        f"""create role {schema} login password 'p@ss {{{{ word';
        create schema {schema} authorization {schema};
        grant create on database {server.dbname} to {schema};
        grant usage on schema {schema}_shop to {schema}; grant select on {source} to {schema}"""
    )
    url = (
        f"postgresql://{schema}:p%40ss%20%7B%7B%20word@{server.host}:{server.port}/{server.dbname}"
    )
    monkeypatch.setenv("CLV_TEST_POSTGRES_URL", url)
    try:
        run = run_to_list(shop)
        assert_same_results(run, reference[1])
        shop.dbt_test(run)
        assert "p@ss" not in (shop.root / ".clv/dbt/profiles.yml").read_text()

        before = len(shop.rows("features"))
        shop.settings["inputs"]["mailings"] = {"table": "nowhere"}
        with pytest.raises(ClvError, match="Cannot read nowhere"):
            shop.load("second")
        assert len(shop.rows("features")) == before
        assert_erases(shop)
    finally:
        admin.execute(f"drop owned by {schema} cascade; drop role {schema}")


def test_any_dbt_profile(reference, twin, postgres):
    connection, schema = postgres
    shop = twin(type="profile", profile="mine", profiles_dir=".")
    names = ("host", "port", "user", "password", "dbname")
    output = {name: getattr(connection.info, name) for name in names}
    output |= {"type": "postgres", "schema": schema}
    profile = {"mine": {"target": "prod", "outputs": {"prod": output}}}
    (shop.root / "profiles.yml").write_text(yaml.safe_dump(profile))
    assert_same_results(run_to_list(shop), reference[1])


@pytest.mark.parametrize(
    ("kind", "url"), [("postgres", "postgresql://u:secret@"), ("spark", "sc://")]
)
def test_a_server_that_is_down_is_worth_retrying(new_shop, monkeypatch, kind, url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("URL", f"{url}127.0.0.1:{closed.getsockname()[1]}")
        shop = new_shop(warehouse={"type": kind, "url_env": "URL"}).write(orders="")
        with pytest.raises(TransientError, match=r"Cannot (connect to|reach)") as raised:
            shop.load()
    assert "secret" not in str(raised.value)


@pytest.fixture
def spark_cluster(tmp_path, monkeypatch):
    """A Spark Connect server with two executor processes. Yields its event log's folder."""
    import pyspark

    for part in ("bin", "jars", "python"):  # its workers write into Spark's home
        (tmp_path / part).symlink_to(Path(pyspark.__file__).parent / part)
    (events := tmp_path / "events").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "connect.grpc.binding.address": "127.0.0.1",
        "connect.grpc.binding.port": port,
        "ui.enabled": "false",
        "executor.memory": "768m",
        "sql.shuffle.partitions": 2,
        "sql.execution.arrow.maxRecordsPerBatch": 400,
        "eventLog.enabled": "true",
        "eventLog.compress": "false",
        "eventLog.dir": events,
        # The full compiler never pays back in a life this short.
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    command = [tmp_path / "bin/spark-submit", "--master", "local-cluster[2,1,768]"]
    command += [f"--conf=spark.{name}={value}" for name, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    home = {"SPARK_HOME": str(tmp_path), "SPARK_SCALA_VERSION": "2.13"}
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "spark-internal"],
            cwd=tmp_path,
            env=os.environ | home | {"PYSPARK_PYTHON": sys.executable},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 240
        while True:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            assert server.poll() is None and time.monotonic() < deadline, f"see {log.name}"
            time.sleep(0.5)
        monkeypatch.setenv("CLV_TEST_SPARK_URL", f"sc://127.0.0.1:{port}")
        yield events
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_spark_with_two_executors(reference, twin, spark_cluster):
    shop = twin(type="spark", url_env="CLV_TEST_SPARK_URL", schema_name="clv")
    source, lines = move_orders_to_a_table(shop, reference)
    run = run_to_list(shop)
    assert_same_results(run, reference[1])
    shop.dbt_test(run)
    assert_erases(shop)
    with open_warehouse(shop.workspace) as warehouse:
        assert warehouse.count(source) == lines

    log = "".join(path.read_text() for path in spark_cluster.rglob("events_*"))
    events = [json.loads(line) for line in log.splitlines()[:-1]]
    ended = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    assert {event["Task Info"]["Executor ID"] for event in ended} == {"0", "1"}
    assert "MapInPandas" in log
