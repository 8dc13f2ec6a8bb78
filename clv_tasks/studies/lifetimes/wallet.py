"""The paper's figure 5: share of wallet against profitable lifetime."""

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes.panel import FIRST_DECISION_MONTH
from clv_tasks.studies.lifetimes.pooled import Pooled
from clv_tasks.studies.lifetimes.tables import survival

TITLE = "Share of wallet and lifetime"
MIN_CUSTOMERS = 100
STRATEGIES = {
    ("High", "Long"): "Defend and reward them",
    ("High", "Short"): "Mail selectively; sell up and across",
    ("Low", "Long"): "Win their spending from competitors",
    ("Low", "Short"): "Spend less on them",
}


def wallet_matrix(pooled: Pooled) -> Finding:
    panel, attributes = pooled.panel, pooled.sample.attributes
    today = panel.months.drop_duplicates("customer_id", keep="last").set_index("customer_id")
    rows = panel.lifetimes.join(
        [attributes[["share_of_wallet"]], today[["net_sales"]]], how="inner"
    )
    rows = rows.dropna(subset="share_of_wallet")
    if len(rows) < MIN_CUSTOMERS:
        raise NotEnoughData(f"It needs customers.share_of_wallet for {MIN_CUSTOMERS} customers.")
    # A young customer's lifetime is not short, only unfinished, so all must have reached the line.
    months = min(survival(rows).median_survival_time_, rows["followed_months"].median())
    months = max(int(months), FIRST_DECISION_MONTH)
    rows = rows[rows["followed_months"] >= months]
    share = rows["share_of_wallet"].median()
    wallet = (rows["share_of_wallet"] > share).map({True: "High", False: "Low"})
    lifetime = (rows["ended"] & (rows["month"] <= months)).map({True: "Short", False: "Long"})
    cells = rows.groupby([wallet, lifetime])["net_sales"].agg(["size", "mean"])
    cells = cells.reindex(list(STRATEGIES)).fillna({"size": 0})
    table = pd.DataFrame(STRATEGIES, index=["The paper's advice"]).T
    table.insert(0, "Customers", cells["size"].to_numpy(int))
    table.insert(1, "Net sales per customer", cells["mean"].to_numpy())
    sentence = (
        f"Among {len(rows):,} customers followed for {months} months or more, a high share is "
        f"over {share:g}, and a short lifetime is one that had ended by month {months}."
    )
    table = table.rename_axis(["Share of wallet", "Lifetime"]).reset_index()
    return Finding(TITLE, [sentence], {"share_of_wallet": table})
