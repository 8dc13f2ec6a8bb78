"""Installs into clean environments outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.servers

CHECKOUT = Path(__file__).parents[2]
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def call(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def demo_status(environment, folder):
    return json.loads(call(environment / "bin/clv", "demo", "--json", cwd=folder))["status"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo(tmp_path, source):
    package, environment = f"git+{CHECKOUT.as_uri()}", tmp_path / "venv"
    if source == "wheel":
        call(UV, "build", "--wheel", "--out-dir", tmp_path, CHECKOUT)
        [package] = tmp_path.glob("*.whl")
    call(UV, "venv", "--python", sys.executable, environment)
    constraints = CHECKOUT / "constraints.txt"
    call(UV, "pip", "install", "--python", environment, "-c", constraints, package)

    assert demo_status(environment, tmp_path) == "published"
    shutil.rmtree(environment)


def test_the_images_install_steps_work_on_the_files_that_it_copies(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    dockerfile = (CHECKOUT / "docker/Dockerfile").read_text()
    copied = " ".join(re.findall(r"^COPY (.+) \S+$", dockerfile, re.MULTILINE)).split()
    admitted = (CHECKOUT / ".dockerignore").read_text().split()
    for name in copied:
        assert f"!{name}" in admitted
        call("cp", "-r", CHECKOUT / name, source)

    environment = tmp_path / "venv"
    call("sh", source / "install.sh", source, environment)
    celery = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor"}
    usage = call(environment / "bin/airflow", "celery", "worker", "--help", env=os.environ | celery)
    assert "--skip-serve-logs" in usage
    assert "Usage: clv" in call(environment / "bin/clv", "--help")
    shutil.rmtree(environment)


def test_the_compose_file_is_valid_and_has_no_default_password(tmp_path):
    file = CHECKOUT / "docker/compose.yml"
    command = ["docker-compose", "--env-file", os.devnull, "-f", file, "config", "--format", "json"]
    required = dict.fromkeys(re.findall(r"\$\{(\w+):\?", file.read_text()), "secret")
    given = {"PATH": os.environ["PATH"]} | required | {"CLV_WORKSPACE": str(tmp_path)}
    services = json.loads(call(*command, env=given))["services"]

    for name, service in services.items():
        assert "healthcheck" in service or name == "migrate"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        mounts = [volume for volume in service.get("volumes", []) if volume["type"] == "bind"]
        assert all(Path(mount["source"]).exists() for mount in mounts)
        if build := service.get("build"):
            assert Path(build["context"], build["dockerfile"]).is_file()

    without = subprocess.run(command, env=given | {"POSTGRES_PASSWORD": ""}, capture_output=True)
    assert without.returncode != 0 and b"POSTGRES_PASSWORD" in without.stderr
