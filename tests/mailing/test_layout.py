import csv
import io

import openpyxl
import pandas as pd
import pytest
from pydantic import ValidationError

from clv_tasks.config.layout import Layout
from clv_tasks.errors import ClvError
from clv_tasks.mailing.layout import XLSX_MAX_ROWS, find_misfits, render


def pieces(*names):
    return pd.DataFrame(
        {
            "customer_id": [f"00{i}" for i in range(len(names))],
            "key_code": "K1",
            "name": names,
            "postal_code": "01234",
            "email": "ada@example.com",
            "household": "hash",
            "is_seed": False,
        }
    )


def test_the_default_file_holds_only_what_is_printed():
    content = render(pieces("Ada", None), Layout())
    assert (
        content == b"customer_id,key_code,name,postal_code\r\n000,K1,Ada,01234\r\n001,K1,,01234\r\n"
    )


def test_a_vendors_columns_headers_delimiter_encoding_and_line_end():
    layout = Layout(
        columns=[{"value": "J7", "header": "Job"}, {"field": "name", "header": "Nom"}, "email"],
        delimiter="|",
        encoding="cp1252",
        line_end="lf",
        quote_all=True,
        uppercase=True,
    )
    expected = '"Job"|"Nom"|"email"\n"J7"|"RENÉE"|"ada@example.com"\n'
    assert render(pieces("Rene\u0301e"), layout) == expected.encode("cp1252")


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "^"])
def test_awkward_text_reads_back_from_a_csv_as_one_record_of_text(delimiter):
    names = {
        'Smith, "Al"; a|b^c': 'Smith, "Al"; a|b^c',
        "two\r\nlines": "two lines",
        "=1+1": "'=1+1",
        "\t @SUM(A1)": "'@SUM(A1)",
        "<b>": "<b>",
    }
    content = render(pieces(*names), Layout(delimiter=delimiter)).decode()
    rows = csv.DictReader(io.StringIO(content), delimiter=delimiter)
    assert [row["name"] for row in rows] == list(names.values())


def test_every_cell_of_a_workbook_is_text():
    names = ["=1+1", "#N/A", "<b>", "1e5"]
    content = render(pieces(*names), Layout(format="xlsx"))
    rows = list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows(min_row=2))
    assert [row[2].value for row in rows] == names
    assert [cell.value for cell in rows[0]] == ["000", "K1", "=1+1", "01234"]
    assert {cell.data_type for row in rows for cell in row} == {"s"}


@pytest.mark.parametrize(("encoding", "line"), [("utf-8", "José 000 "), ("latin-1", "José  000 ")])
def test_fixed_width_records_have_the_same_length_in_bytes(encoding, line):
    columns = [{"field": "name", "max_length": 6}, {"field": "customer_id", "max_length": 4}]
    layout = Layout(format="fixed", columns=columns, encoding=encoding)
    assert render(pieces("José", "Graham"), layout) == f"{line}\r\nGraham001 \r\n".encode(encoding)
    assert layout.file_name == "mail_list.txt"


def test_a_value_that_does_not_fit_is_reported_without_showing_it():
    layout = Layout(columns=[{"field": "name", "max_length": 6}], encoding="ascii")
    frame = pieces("Graham", "Grahame", "Łucja")
    problems = find_misfits(frame, layout)["problem"].to_dict()
    assert problems == {1: "longer than 6", 2: "not writable in ascii"}
    with pytest.raises(ClvError, match=r"1 in name \(longer than 6\)") as raised:
        render(frame, layout)
    assert "Graham" not in str(raised.value)


def test_transliteration_changes_only_what_the_encoding_lacks():
    layout = Layout(columns=["name"], header=False, encoding="latin-1", transliterate=True)
    assert render(pieces("Łucja Peña"), layout) == "Lucja Peña\r\n".encode("latin-1")


def test_what_cannot_be_written_is_refused():
    with pytest.raises(ClvError, match="prints address1, but the list has no addresses"):
        render(pieces("Ada"), Layout(columns=["address1"]))
    with pytest.raises(ClvError, match="format to csv"):
        render(pd.DataFrame(index=range(XLSX_MAX_ROWS)), Layout(format="xlsx"))
    narrow = [{"field": "postal_code", "max_length": 5}]
    with pytest.raises(ClvError, match="The header postal_code"):
        render(pieces("Ada"), Layout(format="fixed", header=True, columns=narrow))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"columns": ["score"]}, "Input should be 'customer_id'"),
        ({"columns": ["name", "name"]}, "same header"),
        ({"format": "fixed", "columns": ["name"]}, "each with a `max_length`"),
        ({"encoding": "klingon"}, "name an encoding"),
        ({"delimiter": "||"}, "one character"),
        ({"delimiter": "§", "encoding": "ascii"}, "one character"),
        ({"name": "../list.csv"}, "letters, digits"),
    ],
)
def test_an_impossible_layout_is_refused_when_settings_are_read(values, message):
    with pytest.raises(ValidationError, match=message):
        Layout(**values)


def test_a_layout_survives_being_saved():
    layout = Layout(columns=["name", {"value": "J7", "header": "Job"}], delimiter="\t")
    assert Layout.model_validate(layout.model_dump(mode="json")) == layout
