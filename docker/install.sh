#!/bin/sh
# The image's Python environment: install.sh SOURCE VENV. A script, so that tests can run it too.
set -eu
python3 -m venv "$2"
"$2/bin/pip" install --quiet --no-cache-dir uv
"$2/bin/uv" pip install --quiet --no-cache --compile-bytecode --python "$2/bin/python" \
    --constraint "$1/constraints.txt" "$1[postgres,s3,sftp]" \
    apache-airflow-providers-celery apache-airflow-providers-redis asyncpg
