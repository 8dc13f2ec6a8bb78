from datetime import date, timedelta

import pytest

from clv_tasks.commands import check, init
from clv_tasks.config.reading import parse_settings
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace


def test_init_then_check_on_a_shops_own_names(shop, monkeypatch):
    days = (date.today() - timedelta(days=back) for back in (1, 60))
    lines = "".join(f"{n},{day},2,5,99,No,x\n" for day in days for n in range(100))
    shop.write("my: sales.csv", "Customer #,InvoiceDate,Qty,Price,Total,Department,Till\n" + lines)
    monkeypatch.chdir(shop.root)
    config = shop.root / "work" / "clv.yml"

    written = init.init(config, ["my: sales.csv"], suppressions="none")
    assert "Not used: Total, Till" in init.describe(written)
    workspace = Workspace.open(config)
    assert not workspace.settings.mailing.publish
    assert not workspace.settings.economics.is_stated

    result = check.check(workspace)
    assert (result["customers"], result["gross_sales"], result["excluded"]) == (100, 2000, {})
    enough = {use["name"] for use in result["enough_for"] if use["enough"]}
    assert enough == {"scores", "publishing"}
    assert "2,000.00" in check.describe(result)
    assert list(config.parent.iterdir()) == [config]

    with pytest.raises(ClvError, match="exists already"):
        init.init(config, ["my: sales.csv"])


def test_init_says_what_it_could_not_match(shop):
    shop.write("orders.csv", "E-mail,Datum,Sales\na@example.com,2026-01-05,5\n")
    config = shop.root / "clv.yml"
    written = init.init(config, [str(shop.root / "orders.csv")])
    assert "Could not match: order_date" in init.describe(written)
    with pytest.raises(ClvError, match="Its columns are: E-mail, Datum, Sales"):
        check.check(Workspace.open(config))
    config.write_text(config.read_text().replace("FILL_IN", "Datum"))
    assert check.check(Workspace.open(config))["gross_sales"] == 5


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"orders": {"path": "a", "table": "b"}}, "either `path` or `table`"),
        ({"orders": {"path": "a", "columns": {"order_dat": "b"}}}, "Did you mean order_date?"),
        ({"orders": {"path": "a", "date_format": "DD/MM/YYYY"}}, "for day first"),
        ({"orders": {"path": "a", "time_zone": "Eastern"}}, "IANA"),
        ({"orders": "a", "suppressions": {"path": "b", "unreadable": "skip"}}, "would be mailed"),
    ],
)
def test_settings_that_cannot_work(inputs, words):
    with pytest.raises(ClvError) as error:
        parse_settings({"inputs": inputs}, "clv.yml")
    assert words in str(error.value)
