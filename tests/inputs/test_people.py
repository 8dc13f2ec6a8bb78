from datetime import date

import pytest

from clv_tasks.inputs.load import load_suppressions


def test_customers_by_their_usual_names(shop):
    summary = shop.load(
        customers="Customer No;Surname;Street;ZIP;Loyalty Card;Income;Age;Share of wallet;Kids\n"
        "007;Null;12  Main St ;01234;25.03.2024;$55,000;45-54;35%;1,5\n"
        "12346.0;=1+1;<b>;73301.0;;35-49K;41;0,5;n/a\n",
        extra_columns=["kids"],
    )
    read = "last_name, address1, postal_code, loyalty_card, loyalty_start, income, age, kids"
    assert shop.rows(f"customer_id, share_of_wallet, {read}", "customers") == [
        (
            "007",
            0.35,
            "Null",
            "12 Main St",
            "01234",
            True,
            date(2024, 3, 25),
            "55000",
            "45-54",
            "1.5",
        ),
        ("12346", 0.5, "=1+1", "<b>", "73301", False, None, "35-49K", "41", None),
    ]
    assert "loyalty_start" in summary.columns["customers"]
    assert "email" not in summary.columns["customers"]


def test_a_customer_listed_twice(shop):
    header = "customer_id,city\n"
    message = shop.refusal(customers=header + "007,Reno\n12346,Reno\n007,Salem\n")
    assert "customers.csv, lines 2 and 4" in message
    shop.write("people_2025.csv", header + "007,Reno\n12346,Reno\n12346,Reno\n")
    shop.write("people_2026.csv", header + "007,Salem\n")
    summary = shop.load(customers={"path": "people_*.csv"})
    assert shop.column("city", "customers") == ["Salem", "Reno"]
    assert summary.other_inputs["customers"]["excluded"] == {"duplicate": 2}


def test_mailings(shop):
    text = (
        "customer_id,Drop Date,campaign,holdout\n"
        "007,1/25/2026,spring,Y\n007,1/25/2026,SPRING,yes\n12346,1/25/2026,spring,\n"
    )
    summary = shop.load(mailings=text)
    assert shop.rows("campaign, holdout", "mailings") == [("spring", False), ("spring", True)]
    assert summary.other_inputs["mailings"]["excluded"] == {"duplicate": 1}
    assert "both mailed and held out" in shop.refusal(mailings=text + "007,1/25/2026,spring,no\n")
    assert "is not yes or no" in shop.refusal(mailings=text + "007,2/25/2026,summer,maybe\n")


def test_suppressions_come_from_their_file_and_from_flags(shop):
    inputs = {
        "customers": "customer_id,Do Not Mail\n007,yes\n12346,no\n",
        "suppressions": "customer_id,E-mail,address,zip,reason\n"
        "12346.0,,,,asked\n,a@example.com,,,\n,,1 Pine Ct,07301,moved\n,,,,who?\n",
    }
    summary = shop.load(**inputs)
    assert summary.other_inputs["suppressions"]["excluded"] == {"no_identifier": 1}
    expected = [
        ("007", None, None, "do not mail"),
        ("12346", None, None, "asked"),
        (None, "a@example.com", None, None),
        (None, None, "07301", "moved"),
    ]
    read = "customer_id, email, postal_code, reason"
    assert shop.rows(read, "suppressions") == expected
    shop.con.register("fresh", load_suppressions(shop.inputs(**inputs), shop.root, shop.secret))
    assert shop.rows(read, "fresh") == expected


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"suppressions": "customer_id\n7\n"}, "leading zeros"),
        ({"suppressions": 'customer_id\n"12,346"\n'}, "nearly match"),
        ({"suppressions": "007\n12346\n"}, "not a header"),
        ({"suppressions": "id,reason\n007,asked\n"}, "no column customer_id"),
        ({"suppressions": "address1\n1 Pine Ct\n"}, "no column postal_code"),
        (
            {"customers": "customer_id\nX1\nX2\n"},
            "No customer id in customers.csv is in the orders",
        ),
    ],
)
def test_an_input_that_would_silently_match_nobody_is_refused(shop, inputs, words):
    assert words in shop.refusal(**inputs)


def test_suppressions_that_cannot_be_applied_are_reported(shop):
    notes = " ".join(shop.load(suppressions="customer_id,email\n999,\n,a@example.com\n").notes)
    assert "1 of the 1 customer ids in the suppressions are in no other input" in notes
    assert "1 suppressions have no customer id" in notes
