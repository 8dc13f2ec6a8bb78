import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from clv_tasks.simulation.files import write_retailer


class Shop:
    """A simulated retailer's workspace, driven through the real command."""

    program = str(Path(sys.executable).with_name("clv"))

    def __init__(self, folder, customers=2000):
        self.root = folder
        self.config = write_retailer(folder, customers)

    def configure(self, **blocks):
        settings = yaml.safe_load(self.config.read_text())
        for name, value in blocks.items():
            is_block = isinstance(value, dict)
            settings[name] = settings.get(name, {}) | value if is_block else value
        self.config.write_text(yaml.safe_dump(settings))

    def attempt(self, *arguments):
        command = [self.program, *arguments, "--json"]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)

    def clv(self, *arguments):
        finished = self.attempt(*arguments)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    def outbox(self):
        files = (file for file in (self.root / "outbox").rglob("*") if file.is_file())
        return {str(file): (file.read_bytes(), file.stat().st_mtime_ns) for file in files}


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    # A name that URLs, SQL and Airflow's settings would each misread if it were not escaped.
    return lambda **options: Shop(tmp_path_factory.mktemp("shop") / "Zoë's 50% off #1", **options)


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    return find
