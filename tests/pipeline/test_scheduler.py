"""`clv up` and the real scheduler. The tests share one server, and run in this order."""

import json
import os
import signal
import subprocess
import time
from datetime import UTC, date, datetime
from pathlib import Path

import httpx
import psutil
import pytest
from aiosmtpd.controller import Controller

from clv_tasks.windows import add_months

pytestmark = pytest.mark.servers

MONTH_START = datetime.now(UTC).date().replace(day=1)
RUNS, CLEAR = "dags/clv_monthly/dagRuns", "dags/clv_monthly/clearTaskInstances"


def eventually(condition, seconds=900, pause=1.0):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return value


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(envelope.content.decode())
        return "250 OK"


class Airflow:
    def __init__(self, shop, process, port, mlflow_port, inbox):
        self.shop, self.process, self.inbox = shop, process, inbox
        self.port, self.mlflow_port = port, mlflow_port
        password = json.loads((shop.root / ".clv/airflow/password.json").read_text())["admin"]
        login = {"username": "admin", "password": password}
        token = httpx.post(f"http://127.0.0.1:{port}/auth/token", json=login, timeout=60).json()
        self.api = httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api/v2/",
            headers={"Authorization": f"Bearer {token['access_token']}"},
            timeout=60,
        )

    def call(self, method, path, **body):
        return self.api.request(method, path, json=body or None).raise_for_status().json()

    def trigger(self, name, **params):
        self.call("POST", RUNS, dag_run_id=name, logical_date=None, conf=params)

    def task(self, name, task_id):
        return self.call("GET", f"{RUNS}/{name}/taskInstances/{task_id}")

    def finished(self, name):
        def state():
            return {self.call("GET", f"{RUNS}/{name}")["state"]} - {"queued", "running"}

        return eventually(state).pop()

    def runs(self, kind):
        found = self.call("GET", RUNS)["dag_runs"]
        return [run["dag_run_id"] for run in found if run["run_type"] == kind]

    def folder(self, name):
        path = f"{RUNS}/{name}/taskInstances/start_run/xcomEntries/return_value"
        return Path(self.call("GET", path)["value"])

    def status(self, name):
        return json.loads((self.folder(name) / "publication.json").read_text())["status"]


@pytest.fixture(scope="module")
def airflow(new_shop, free_port):
    shop, inbox = new_shop(), Inbox()
    port, mlflow_port, smtp_port = free_port(), free_port(), free_port()
    smtp = {"conn_type": "smtp", "host": "127.0.0.1", "port": smtp_port}
    smtp["extra"] = {"disable_ssl": True, "disable_tls": True, "from_email": "clv@example.com"}
    environment = os.environ | {
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
        "AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(smtp),
        "CLV_NOTIFY": "on-call@example.com",
    }
    mail_server = Controller(inbox, hostname="127.0.0.1", port=smtp_port)
    mail_server.start()
    command = [shop.program, "up", f"--airflow-port={port}", f"--mlflow-port={mlflow_port}"]
    with psutil.Popen(command, cwd=shop.root, env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert any(b"Ctrl-C" in line for line in process.stdout)
            server = Airflow(shop, process, port, mlflow_port, inbox)
            eventually(lambda: server.api.get("dags/clv_monthly").is_success)
            yield server
        finally:
            if process.poll() is None:
                process.terminate()
            mail_server.stop()


def test_the_servers_listen_on_loopback_and_ask_for_a_password(airflow):
    sockets = [s for child in airflow.process.children(True) for s in child.net_connections()]
    listening = {tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", airflow.port), ("127.0.0.1", airflow.mlflow_port)}
    assert httpx.get(f"http://127.0.0.1:{airflow.port}/api/v2/dags").status_code == 401
    assert httpx.get(f"http://127.0.0.1:{airflow.mlflow_port}/", timeout=120).status_code == 200


def test_unpausing_runs_this_month(airflow):
    airflow.shop.configure(mailing={"publish": False})
    airflow.call("PATCH", "dags/clv_monthly", is_paused=False)
    [name] = eventually(lambda: airflow.runs("scheduled"))

    assert airflow.finished(name) == "success"
    dates = json.loads((airflow.folder(name) / "dates.json").read_text())
    assert dates["as_of"] == str(min(MONTH_START, date.today()))
    assert (airflow.status(name), airflow.shop.outbox()) == ("draft", {})


def test_a_killed_task_is_retried_to_the_same_list_and_sent_only_if_approved(airflow):
    shop = airflow.shop
    shop.configure(mailing={"publish": True, "approval": True})
    draft = shop.clv("run", "--campaign=spring", "--budget=150")
    airflow.trigger("by_hand", campaign="spring", budget=150)

    pid = eventually(lambda: airflow.task("by_hand", "backtest_policies")["pid"], pause=0.1)
    os.kill(pid, signal.SIGKILL)
    assert "Another run is active" in shop.attempt("run").stderr

    eventually(lambda: airflow.task("by_hand", "approve")["state"] == "awaiting_input")
    assert (airflow.folder("by_hand") / "report.html").exists()
    assert shop.outbox() == {}
    answer = f"{RUNS}/by_hand/taskInstances/approve/-1/hitlDetails"
    airflow.call("PATCH", answer, chosen_options=["Reject"])
    assert airflow.finished("by_hand") == "success"
    assert (airflow.task("by_hand", "publish_list")["state"], shop.outbox()) == ("skipped", {})

    again = {"dag_run_id": "by_hand", "task_ids": ["approve"], "include_downstream": True}
    airflow.call("POST", CLEAR, **again, only_failed=False, dry_run=False)
    eventually(lambda: airflow.task("by_hand", "approve")["state"] == "awaiting_input")
    airflow.call("PATCH", answer, chosen_options=["Approve"])

    assert airflow.finished("by_hand") == "success"
    assert airflow.task("by_hand", "backtest_policies")["try_number"] == 2
    sent = (shop.root / "outbox/spring/mail_list.csv").read_bytes()
    assert sent == (Path(draft["run_dir"]) / "mail_list.csv").read_bytes()
    assert 0 < draft["cost"] <= 150


def test_a_two_month_backfill_delivers_nothing(airflow):
    airflow.shop.configure(mailing={"approval": False})
    before = airflow.shop.outbox()
    first, last = (f"{add_months(MONTH_START, -back)}T00:00:00Z" for back in (2, 1))
    airflow.call("POST", "backfills", dag_id="clv_monthly", from_date=first, to_date=last)
    names = eventually(lambda: airflow.runs("backfill"))

    assert [airflow.finished(name) for name in names] == ["success", "success"]
    assert [airflow.status(name) for name in names] == ["draft", "draft"]
    assert airflow.shop.outbox() == before


def test_a_failure_fails_the_run_and_sends_one_notice(airflow):
    assert airflow.inbox == []
    (airflow.shop.root / "do_not_mail.csv").unlink()
    airflow.trigger("broken")

    assert airflow.finished("broken") == "failed"
    assert airflow.task("broken", "load_inputs")["try_number"] == 1
    [notice] = eventually(lambda: airflow.inbox, seconds=60)
    assert "clv_monthly failed at load_inputs" in notice


def test_ctrl_c_stops_every_process(airflow):
    children = airflow.process.children(recursive=True)
    airflow.process.send_signal(signal.SIGINT)

    assert airflow.process.wait(90) == 0
    assert [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE] == []
