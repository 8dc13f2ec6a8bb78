"""Where the DAGs, the dbt project and the expectation suites are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DAGS = _ROOT / "dags"
DBT_PROJECT = _ROOT / "dbt"
EXPECTATIONS = _ROOT / "expectations"
