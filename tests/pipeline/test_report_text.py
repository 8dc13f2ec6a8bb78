import pandas as pd
import pytest

from clv_tasks.report.numbers import as_text
from clv_tasks.report.outcome import lift_basis


@pytest.mark.parametrize(
    ("source", "weight", "said"),
    [
        ("assumed", 0, "assumed"),
        ("measured", 0.01, "mostly assumed"),
        ("measured", 0.9, "measured"),
    ],
)
def test_lift_is_called_measured_only_when_holdouts_carry_it(source, weight, said):
    assert lift_basis({"source": source, "evidence_weight": weight}) == said


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([12000.0, None], ["12,000", "–"]),
        ([1.174, 18.592, 2.5], ["1.17", "18.59", "2.50"]),
        ([0.00042, 250.5], ["0.000420", "250"]),
    ],
)
def test_no_number_in_a_table_is_rounded_to_nothing(values, cells):
    assert as_text(pd.Series(values)) == cells
