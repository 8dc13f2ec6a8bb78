import hashlib
import json
import multiprocessing
import os
import uuid
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
import yaml
from upath import UPath

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Request, Run
from clv_tasks.config.layout import Layout
from clv_tasks.mailing.layout import render
from clv_tasks.steps.publish_list import publish_list
from clv_tasks.windows import RunDates
from clv_tasks.workspace import Workspace


def contacts_of(numbers):
    return pd.DataFrame(
        {
            "customer_id": [f"c{n:04}" for n in numbers],
            "name": [f"Person{n:04} Quill" for n in numbers],
            "address1": [f"{n} Orchard Road" for n in numbers],
            "city": "Dover",
            "postal_code": "01234",
            "email": [f"person{n:04}@example.com" for n in numbers],
        }
    )


def assignments_of(numbers):
    """One customer a household. Every fifth is held out."""
    return pd.DataFrame(
        {
            "customer_id": [f"c{n:04}" for n in numbers],
            "household": [f"h{n}" for n in numbers],
            "holdout": [n % 5 == 0 for n in numbers],
            "below_cut": False,
            "band": 1,
            "probability": 0.8,
            "expected_sales": [n / 3 for n in numbers],
            "expected_order_value": 40.0,
            "is_addressee": True,
            "key_code": [f"K{n % 2}" for n in numbers],
            "cost": 0.75,
        }
    )


class Shop:
    """A workspace whose runs have been selected and checked, and wait to be published."""

    def __init__(self, root, **delivery):
        self.root = root
        self.vendor = root / "outbox"
        self.values = {
            "inputs": {"orders": {"path": "orders.csv"}, "suppressions": "none"},
            "economics": {"margin": 0.3, "piece_cost": 0.75},
            "mailing": {"publish": True},
            "delivery": delivery,
        }
        root.mkdir(exist_ok=True)

    @property
    def workspace(self):
        (self.root / "clv.yml").write_text(yaml.safe_dump(self.values))
        return Workspace.open(self.root / "clv.yml")

    @property
    def ledger(self):
        return Ledger.open(self.workspace)

    def opt_out(self, text):
        (self.root / "do_not_mail.csv").write_text(text)
        self.values["inputs"]["suppressions"] = {"path": "do_not_mail.csv"}

    def run(self, name="r1", campaign="spring", numbers=range(1, 11), days_ago=0, **request):
        day = date.today() - timedelta(days=days_ago)
        run = Run.create(self.workspace, Request(run_id=name, trigger=day, **request))
        run.fix_dates(RunDates(day, day, day + timedelta(days=7), campaign))
        assignments = assignments_of(numbers)
        contacts = contacts_of(range(1, max(numbers) + 3))
        mailed = assignments[~assignments["holdout"]][["customer_id", "key_code", "household"]]
        pieces = mailed.merge(contacts).assign(is_seed=False)
        run.folder.write_table("contacts.parquet", contacts)
        run.folder.write_table("assignments.parquet", assignments)
        run.folder.write_table("scores.parquet", assignments[["customer_id", "expected_sales"]])
        run.folder.write_table("list.parquet", pieces)
        run.folder.write_bytes("mail_list.csv", render(pieces, Layout()))
        run.folder.write_json("selection.json", {"pieces": len(pieces), "has_addresses": True})
        run.folder.write_json("champion.json", {"champion": "rfm"})
        for suite in ("inputs", "features", "scores", "list"):
            run.folder.write_json(f"checks/{suite}.json", {"success": True})
        return run

    def publish(self, run):
        publish_list(run, today=run.dates.trigger)
        return run.folder.read_json("publication.json")

    def delivered(self, campaign="spring"):
        """Every file that the vendor can see, hidden ones too."""
        folder = UPath(self.vendor) / campaign
        folder.fs.invalidate_cache()
        return {p.name: p.read_bytes() for p in folder.iterdir()} if folder.exists() else {}

    def mailed_ids(self, campaign="spring"):
        lines = self.delivered(campaign)["mail_list.csv"].decode().splitlines()
        return [line.split(",")[0] for line in lines[1:]]

    def assert_one_delivery(self, campaign="spring"):
        """One complete file and its manifest, which agree with each other and with the ledger."""
        files, ledger = self.delivered(campaign), self.ledger
        assert sorted(files) == ["mail_list.csv", "manifest.json"]
        manifest = json.loads(files["manifest.json"])
        [live] = [p for p in ledger.publications(campaign) if p.state != "void"]
        assert (live.state, live.manifest) == ("published", manifest)
        assert manifest["sha256"] == hashlib.sha256(files["mail_list.csv"]).hexdigest()
        rows = ledger.assignments().query("campaign == @campaign and not holdout and is_addressee")
        assert sorted(self.mailed_ids(campaign)) == sorted(rows["customer_id"])
        assert manifest["key_codes"] == rows["key_code"].value_counts().to_dict()
        return manifest


@pytest.fixture
def assignments():
    return assignments_of


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


@pytest.fixture
def new_postgres_ledger(monkeypatch):
    """Each call makes an empty schema, and returns the setting that names it."""
    url = sa.make_url(os.environ["CLV_TEST_POSTGRES_URL"]).set(drivername="postgresql+psycopg2")
    server = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    name = f"ledger_{uuid.uuid4().hex}"

    def make():
        schema = f"shop_{uuid.uuid4().hex}"
        with database.connect() as connection:
            connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        own = database.url.update_query_dict({"options": f"-csearch_path={schema}"})
        monkeypatch.setenv("CLV_LEDGER_URL", own.render_as_string(hide_password=False))
        return {"ledger_url_env": "CLV_LEDGER_URL"}

    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    database = sa.create_engine(
        url.set(database=name), isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
    )
    yield make
    with server.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def new_shop(tmp_path, request):
    """Makes a shop with the named destination and ledger. `vendor` is where its files land."""

    def make(destination="folder", ledger="sqlite"):
        name = uuid.uuid4().hex
        shop = Shop(tmp_path / name)
        delivery = shop.values["delivery"]
        if ledger == "postgres":
            delivery |= request.getfixturevalue("new_postgres_ledger")()
        if destination == "s3":
            bucket, endpoint = request.getfixturevalue("bucket"), os.environ["CLV_TEST_S3_ENDPOINT"]
            delivery["s3"] = {"bucket": bucket, "prefix": name, "endpoint_url": endpoint}
            shop.vendor = UPath(f"s3://{bucket}/{name}", endpoint_url=endpoint)
        elif destination != "outbox":
            shop.vendor = tmp_path / f"vendor-{name}"
            shop.vendor.mkdir()
            on_sftp = {"sftp": _sftp(shop.vendor)} if destination == "sftp" else None
            delivery |= on_sftp or {"folder": str(shop.vendor)}
        return shop

    return make


def _sftp(folder: Path):
    return {
        "host": "127.0.0.1",
        "port": int(os.environ["CLV_TEST_SFTP_PORT"]),
        "user": os.environ["CLV_TEST_SFTP_USER"],
        "key_file": os.environ["CLV_TEST_SFTP_KEY"],
        "known_hosts": os.environ["CLV_TEST_SFTP_KNOWN_HOSTS"],
        "folder": str(folder),
    }


@pytest.fixture(scope="session")
def bucket():
    import boto3

    name = f"vendor-{uuid.uuid4().hex}"
    server = boto3.resource("s3", endpoint_url=os.environ["CLV_TEST_S3_ENDPOINT"])
    made = server.create_bucket(Bucket=name)
    yield name
    made.objects.all().delete()
    made.delete()


@pytest.fixture
def in_processes():
    """Runs each function in a process of its own, all at once. Returns their exit codes."""

    def run(*functions):
        processes = [multiprocessing.get_context("fork").Process(target=f) for f in functions]
        for process in processes:
            process.start()
        for process in processes:
            process.join(120)
            process.kill()
        return [process.exitcode for process in processes]

    return run
