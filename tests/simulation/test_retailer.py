from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.config.reading import read_settings
from clv_tasks.simulation.files import write_retailer
from clv_tasks.simulation.population import LOYALTY_HAZARD_RATIO
from clv_tasks.simulation.retailer import Retailer

TODAY = date(2026, 3, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_retailer(tmp_path_factory.mktemp("shop"), 3000, today=TODAY).parent


@pytest.fixture(scope="module")
def retailer():
    return Retailer.draw(60_000, date(2023, 1, 1), 1095, mail_effect=0.5, seed=0)


def test_the_seed_fixes_every_byte(folder, tmp_path):
    def contents(path):
        return {file.name: file.read_bytes() for file in path.iterdir()}

    assert contents(write_retailer(tmp_path, 3000, today=TODAY).parent) == contents(folder)
    assert contents(write_retailer(tmp_path, 3000, 1, TODAY).parent) != contents(folder)


def test_the_settings_are_valid_and_publish(folder):
    settings = read_settings(folder / "clv.yml")
    assert settings.mailing.publish
    assert settings.economics.is_stated


def test_orders_end_yesterday_with_about_ten_lines_a_customer_and_some_returns(folder):
    orders = pd.read_csv(folder / "orders.csv")
    assert orders["order_date"].max() == "2026-02-28"
    assert orders["customer_id"].nunique() == 3000
    assert 9 < len(orders) / 3000 < 11
    assert 0.05 < (orders["amount"] < 0).mean() < 0.1
    assert orders.groupby("order_id")["amount"].sum().min() > -0.005


def test_contacts_are_made_up_and_some_share_a_home(folder):
    customers = pd.read_csv(folder / "customers.csv", dtype=str)
    assert customers["email"].str.endswith("@example.com").all()
    assert customers["postal_code"].str.startswith("0").any()
    street = customers["address1"].str.rsplit(n=1).str[0]
    assert 0.02 < (street + customers["city"]).dropna().duplicated().mean() < 0.06
    opt_outs = pd.read_csv(folder / "do_not_mail.csv")
    assert opt_outs[["customer_id", "email", "address1"]].notna().sum().min() > 10


def test_only_the_last_four_catalogues_were_tests(folder):
    shares = pd.read_csv(folder / "mailings.csv").groupby("mail_date")["holdout"].mean()
    assert shares.iloc[-4:].between(0.2, 0.3).all()
    assert not shares.iloc[:-4].any()


def test_a_card_halves_the_hazard_of_leaving(retailer):
    people = retailer.people
    stays = (people["left_day"] - people["joined_day"] > 90).groupby(people["has_card"]).mean()
    assert np.log(stays[True]) / np.log(stays[False]) == pytest.approx(
        LOYALTY_HAZARD_RATIO, abs=0.04
    )


def test_a_catalogue_causes_what_the_simulator_says_and_runs_into_the_next_month(retailer):
    mailed = np.arange(40_000)
    caused = retailer.prompted_purchases(mailed, 800, np.random.default_rng(0))
    kept = 1 - retailer.people["return_share"].to_numpy()[caused["customer"]]
    truth = retailer.true_extra_sales(800)[mailed].sum()
    assert caused["value"] @ kept == pytest.approx(truth, rel=0.04)
    assert (caused["day"] >= 830).mean() == pytest.approx(0.25, abs=0.03)


def test_purchases_are_seasonal_and_not_poisson(retailer):
    purchases = retailer.unprompted_purchases(np.random.default_rng(0))
    gaps = purchases.groupby("customer")["day"].diff().dropna()
    months = pd.Series(retailer.dates(purchases["day"][gaps.index].to_numpy())).dt.to_period("M")
    assert (months == "2024-11").sum() > 1.3 * (months == "2025-02").sum()

    by_customer = gaps.groupby(purchases["customer"]).agg(["std", "mean", "size"]).query("size > 9")
    variation = (by_customer["std"] / by_customer["mean"]).groupby(retailer.people["regularity"])
    assert variation.mean()[2.5] < 0.7 < 1.05 < variation.mean()[0.7]  # Poisson gives 1
