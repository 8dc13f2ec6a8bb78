"""Whatever interrupts publishing, a retry ends with one complete delivery that the ledger knows."""

import hashlib
import itertools
import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from clv_tasks.errors import TransientError

servers = pytest.mark.servers
SETUPS = [
    ("outbox", "sqlite"),
    pytest.param("sftp", "postgres", marks=servers),
    pytest.param("s3", "sqlite", marks=servers),
]
# The calls that change the ledger, a disk or a server, by the event that ends them.
EFFECTS = {
    "c_return": {"executemany", "copy_expert", "commit", "fsync"},
    "return": {"_upload", "rename", "_api_call"},
}


def publish_until_killed(shop, run, step):
    """SIGKILL just after one of the calls that change something."""
    steps = itertools.count()

    def watch(frame, event, function):
        name = function.__name__ if event == "c_return" else frame.f_code.co_name
        if name in EFFECTS.get(event, ()):
            only_looks = frame.f_locals.get("operation_name") == "HeadObject"
            if not only_looks and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    shop.publish(run)


@pytest.mark.parametrize(("destination", "ledger"), SETUPS)
def test_a_kill_at_any_step(new_shop, in_processes, destination, ledger):
    seen = set()
    for step in itertools.count():
        shop = new_shop(destination, ledger)
        run, book = shop.run(), shop.ledger
        [code] = in_processes(partial(publish_until_killed, shop, run, step))
        if code == 0:
            break
        assert code == -signal.SIGKILL
        visible = {name: data for name, data in shop.delivered().items() if name[0] != "."}
        live = book.live("spring")
        seen.add((live and live.state, *sorted(visible)))
        if visible:
            assert hashlib.sha256(visible["mail_list.csv"]).hexdigest() == live.manifest["sha256"]
        assert shop.publish(run)["status"] == "published"
        assert shop.assert_one_delivery()["revision"] == 1
        assert visible.items() <= shop.delivered().items()
    assert seen == {
        (None,),
        ("reserved",),
        ("reserved", "mail_list.csv"),
        ("reserved", "mail_list.csv", "manifest.json"),
        ("published", "mail_list.csv", "manifest.json"),
    }


@pytest.mark.parametrize(("destination", "ledger"), SETUPS)
def test_several_runs_at_once(new_shop, in_processes, destination, ledger):
    shop = new_shop(destination, ledger)
    runs = [shop.run(f"r{n}", numbers=range(n, 20)) for n in range(1, 5)]
    assert in_processes(*(partial(shop.publish, run) for run in runs)) == [0] * 4
    statuses = [run.folder.read_json("publication.json")["status"] for run in runs]
    assert sorted(statuses) == ["already_published"] * 3 + ["published"]
    shop.assert_one_delivery()
    winner = runs[statuses.index("published")]
    assert shop.delivered()["mail_list.csv"] == winner.folder.read_bytes("mail_list.csv")


def test_a_file_size_limit_that_stops_the_ledger_growing(shop, in_processes):
    run, ledger = shop.run(numbers=range(1, 2000)), shop.ledger

    def publish():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
        with pytest.raises(TransientError, match=r"The ledger.*has space"):
            shop.publish(run)

    assert in_processes(publish) == [0]
    assert (ledger.publications(), shop.delivered()) == ([], {})
    shop.publish(run)
    shop.assert_one_delivery()


@contextmanager
def small_disk(folder):
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@servers
@pytest.mark.parametrize("full", ["outbox", "folder", "sftp", "ledger"])
def test_a_full_disk(new_shop, full):
    shop = new_shop("outbox" if full == "ledger" else full)
    disk = shop.root / ".clv" if full == "ledger" else shop.vendor
    with small_disk(disk):
        run, ledger = shop.run(numbers=range(1, 3000)), shop.ledger
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 50_000))
        with pytest.raises(TransientError, match="space"):
            shop.publish(run)
        assert (shop.delivered(), ledger.is_published("spring")) == ({}, False)
        (disk / "ballast").unlink()
        shop.publish(run)
        shop.assert_one_delivery()


class Relay:
    """A loopback hop to a test server. It drops a connection that sends over `limit` bytes."""

    def __init__(self, port, limit):
        self.target, self.limit, self.dropped = ("127.0.0.1", port), limit, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client):
        sent = 0
        with client, socket.create_connection(self.target) as server, suppress(OSError):
            while sent <= self.limit:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(8192)):
                    return
                (server if source is client else client).sendall(data)
                sent += len(data) * (source is client)
            self.dropped += 1

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


@servers
@pytest.mark.parametrize("destination", ["sftp", "s3"])
def test_a_connection_dropped_mid_file(new_shop, destination):
    shop = new_shop(destination)
    settings = shop.values["delivery"][destination]
    port = settings.get("port") or int(settings["endpoint_url"].rpartition(":")[2])
    with closing(Relay(port, limit=80_000)) as relay:
        if destination == "s3":
            settings["endpoint_url"] = f"http://127.0.0.1:{relay.port}"
        else:
            known = Path(settings["known_hosts"]).read_text()
            (shop.root / "hosts").write_text(known.replace(f":{port} ", f":{relay.port} "))
            settings |= {"port": relay.port, "known_hosts": "hosts"}
        run = shop.run(numbers=range(1, 4000))
        with pytest.raises(TransientError, match="Delivery to"):
            shop.publish(run)
        assert relay.dropped
        assert [name for name in shop.delivered() if name[0] != "."] == []
        assert shop.ledger.live("spring").state == "reserved"
        relay.limit = float("inf")
        shop.publish(run)
    shop.assert_one_delivery()
    assert json.loads(shop.delivered()["manifest.json"])["bytes"] > 2 * 80_000
