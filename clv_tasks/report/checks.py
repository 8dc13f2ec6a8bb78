"""The results of the Great Expectations suites, for either report."""

import pandas as pd

from clv_tasks.adapters.publishing_rules import SUITES
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.findings import Finding
from clv_tasks.report.page import Answer


def checks_finding(folder: RunFolder) -> Finding:
    rules = [
        {"on": suite} | rule
        for suite in SUITES
        if folder.has(f"checks/{suite}.json")
        for rule in folder.read_json(f"checks/{suite}.json")["rules"]
    ]
    sentences = [
        f"Not met: {rule['rule']} ({rule['found']}). {rule['remedy']}"
        for rule in rules
        if rule["status"] != "passed"
    ]
    table = pd.DataFrame(rules).drop(columns="remedy").rename(columns=str.capitalize)
    return Finding("Checks", sentences or ["Every rule was met."], tables={"rules": table})


def checks_answer(checks: Finding) -> Answer:
    statuses = checks.tables["rules"]["Status"]
    passed = (statuses == "passed").sum()
    detail = "Rules on the data and on each result."
    if passed < len(statuses):
        detail = checks.sentences[0]
    return Answer("Checks", f"{passed} of {len(statuses)} passed", detail, passed < len(statuses))
