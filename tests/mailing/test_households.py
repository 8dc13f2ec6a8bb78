import pandas as pd
import pytest

from clv_tasks.mailing.households import address_keys


def keys(*addresses):
    """Each address is `line 1|line 2|postal code`, with the later parts optional."""
    rows = [[*address.split("|"), "", "01234"][:3] for address in addresses]
    rows = [[line1, line2, code or "01234"] for line1, line2, code in rows]
    return address_keys(pd.DataFrame(rows, columns=["address1", "address2", "postal_code"]))


@pytest.mark.parametrize(
    "spellings",
    [
        ("12 Main St Apt 4", "12 MAIN STREET #4", "12 Main St.|Unit 4", "Flat 4|12 Main St"),
        ("12 Main St Apt. #4", " 12  main st, apt4", "12 Main St|4", "12 Main St No. 04"),
        ("12 Main St Apt 4B", "12 Main St # 4-b", "Apt 4 B, 12 Main Street"),
        ("9 North Fifth Avenue", "9 N. 5th Ave", "9 N 5 Av"),
        ("P.O. Box 77", "PO BOX 77", "Post Office Box 77"),
        ("Hauptstraße 5", "Hauptstr. 5", "HAUPT STRASSE 5"),
        ("3 Rue de l'Église", "3 rue de l’eglise"),
        ("1 Elm Rd||01234", "1 Elm Rd||01234-5678", "1 Elm Rd||1234", "1 Elm Rd||1234.0"),
        ("1 Elm Rd||SW1A 1AA", "1 Elm Road||sw1a1aa"),
        ("東京都港区１－２", "東京都港区1-2"),
    ],
)
def test_spellings_of_one_address_are_one_household(spellings):
    found = keys(*spellings)
    assert found.notna().all()
    assert found.nunique() == 1


@pytest.mark.parametrize(
    "neighbours",
    [
        ("12 Main St Apt 4", "12 Main St Apt 5", "12 Main St", "12 Main St Apt 4B", "4 Main St 12"),
        ("12 Main St", "12A Main St", "12 Main Ave", "12 N Main St", "12 Main St||01235"),
        ("1 23rd St", "12 3rd St", "123 Rd St"),
        ("улица Ленина 5", "улица Мира 5"),
    ],
)
def test_neighbours_are_separate_households(neighbours):
    assert keys(*neighbours).nunique() == len(neighbours)


def test_blank_and_placeholder_addresses_have_no_key():
    assert keys("", " - ", "N/A", "unknown").isna().all()
    assert address_keys(pd.DataFrame({"customer_id": ["a", "b"]})).isna().all()
