"""The three optional inputs: customers, mailings and suppressions."""

import re
from collections.abc import Sequence

from clv_tasks.config.inputs import ADDRESS, COLUMNS
from clv_tasks.errors import ClvError
from clv_tasks.inputs import shopify
from clv_tasks.inputs.cells import flag_sql
from clv_tasks.inputs.columns import TABLES
from clv_tasks.inputs.fields import Kind
from clv_tasks.inputs.matching import find_columns, require
from clv_tasks.inputs.sheets import Sheet
from clv_tasks.inputs.sql import identifier
from clv_tasks.inputs.staging import Plan, Stage

_KINDS: dict[str, Kind] = {
    "customer_id": "customer",
    "postal_code": "code",
    "loyalty_card": "card",
    "loyalty_start": "date",
    "income": "band",
    "age": "band",
    "population_density": "number",
    "share_of_wallet": "share",
    "do_not_mail": "flag",
    "mail_date": "date",
    "campaign": "code",
    "cost": "number",
    "holdout": "flag",
}
# A staging table has a `reason` of its own.
_STATED_REASON = "stated_reason"
_RESERVED = re.compile(r"(?i)sheet|line|reason|unreadable|not_data|c\d+")


def _kinds(name: str) -> dict[str, Kind]:
    return {column: _KINDS.get(column, "text") for column in COLUMNS[name]}


def stage_customers(stage: Stage, sheets: Sequence[Sheet], covariates: Sequence[str]) -> None:
    for name in filter(_RESERVED.fullmatch, covariates):
        raise ClvError(
            f"A covariate cannot be called {name}. Give it another name in models.covariates, and "
            f"under inputs.customers set `columns: {{OTHER_NAME: {name}}}`."
        )
    kinds = _kinds("customers")
    kinds.update(dict.fromkeys(covariates, "band"))
    columns = TABLES["customers"] | dict.fromkeys(covariates, "text")
    stage.create(columns | {"do_not_mail": "boolean"})
    for sheet in sheets:
        found = find_columns(stage, sheet, kinds)
        if shopify.is_customers(sheet.header) and "customer_id" not in stage.source.columns:
            found["customer_id"] = found["email"]  # its orders export has no other key
        require(stage, sheet, found, "customer_id", *covariates)
        stage.given |= found
        flag = flag_sql("loyalty_card_cell") if "loyalty_card" in found else "null"
        unchanged = [identifier(name) for name in kinds if not name.startswith("loyalty_")]
        unchanged += [identifier(name) for name in covariates if name.startswith("loyalty_")]
        # A `card` field's value is its date, if it is one.
        select = f"""select {", ".join(unchanged)}, sheet, line,
                coalesce(loyalty_start, loyalty_card) as loyalty_start,
                coalesce({flag}, if(coalesce(loyalty_start, loyalty_card) is null, null, true))
                    as loyalty_card,
                coalesce(not_data, {stage.missing_customer_sql}, unreadable) as reason
            from parsed"""
        stage.add(sheet, Plan(kinds, found, select), needs_lines=True)
    for band in stage.given.keys() & {"income", "age", *covariates}:
        stage.unify_labels(band)
    _settle_loyalty(stage)
    _keep_one_row_each(stage, [identifier(name) for name in columns])


def _settle_loyalty(stage: Stage) -> None:
    """In a column that never says no, an empty cell means no."""
    if not {"loyalty_card", "loyalty_start"} & stage.given.keys():
        return
    has_no, has_dates = stage.rows(
        f"select bool_or(not loyalty_card), count(loyalty_start) > 0 from {stage.table}"
    )[0]
    if not has_no:
        stage.con.execute(f"update {stage.table} set loyalty_card = coalesce(loyalty_card, false)")
    header = stage.given.get("loyalty_card") or stage.given["loyalty_start"]
    stage.given["loyalty_card"] = header
    if has_dates:
        stage.given.setdefault("loyalty_start", header)


def _keep_one_row_each(stage: Stage, columns: Sequence[str]) -> None:
    """Across files the last by name wins. Within one, nothing says which address is current."""
    repeated = f"""select customer_id from {stage.table} where reason is null
        group by customer_id having count(*) > 1"""
    for sheet, first, last in stage.rows(
        f"""select sheet, min(line), max(line) from {stage.table}
        where reason is null and customer_id in ({repeated}) group by sheet, customer_id
        having count(distinct row({", ".join(c for c in columns if c != '"email"')})) > 1
        order by all limit 1"""
    ):
        raise ClvError(
            f"{stage.labels[sheet]}, lines {first} and {last} have the same "
            f"{stage.given['customer_id']} but differ. Keep the one that is current."
        )
    _mark_duplicates(stage, "customer_id", order="sheet desc, email")


def stage_mailings(stage: Stage, sheets: Sequence[Sheet]) -> None:
    stage.create(TABLES["mailings"])
    for sheet in sheets:
        found = find_columns(stage, sheet, COLUMNS["mailings"])
        require(stage, sheet, found, "customer_id", "mail_date")
        stage.given |= found
        holdout = "coalesce(holdout, false)" if "holdout" in found else "null"
        select = f"""select customer_id, mail_date, campaign, cost, {holdout} as holdout, sheet,
                line, coalesce(not_data, {stage.missing_customer_sql}, unreadable) as reason
            from parsed"""
        stage.add(sheet, Plan(_kinds("mailings"), found, select, required=("mail_date",)))
    stage.unify_labels("campaign")
    key = "customer_id, mail_date, campaign"
    for sheet, day in stage.rows(
        f"""select max(sheet), mail_date from {stage.table} where reason is null group by {key}
        having min(holdout) <> max(holdout) order by all limit 1"""
    ):
        raise ClvError(
            f"{stage.labels[sheet]} has a customer both mailed and held out on {day}. "
            "Keep the row that is true, or give the two rows different campaigns."
        )
    _mark_duplicates(stage, key, order="sheet desc, holdout, cost desc")


def _mark_duplicates(stage: Stage, key: str, order: str) -> None:
    stage.con.execute(
        f"""update {stage.table} set reason = 'duplicate' where rowid in (
            select rowid from {stage.table} where reason is null
            qualify row_number() over (partition by {key} order by {order}) > 1)"""
    )


def stage_suppressions(stage: Stage, sheets: Sequence[Sheet]) -> None:
    identifiers = ("customer_id", "email", *ADDRESS)
    stage.create(dict.fromkeys((*identifiers, _STATED_REASON), "text"))
    for sheet in sheets:
        found = find_columns(stage, sheet, COLUMNS["suppressions"])
        if not {"email", "address1"} & found.keys():
            require(stage, sheet, found, "customer_id")
        if "address1" in found and "city" not in found:
            require(stage, sheet, found, "postal_code")
        stage.given |= found
        nobody = "if(coalesce(customer_id, email, address1) is null, 'no_identifier', null)"
        select = f"""select {", ".join(identifiers)}, reason as {_STATED_REASON}, sheet, line,
                coalesce(not_data, unreadable, {nobody}) as reason
            from parsed"""
        stage.add(sheet, Plan(_kinds("suppressions"), found, select), needs_lines=True)


def add_flagged_customers(suppressions: Stage, customers: Stage) -> None:
    """Any row of a customer that says do_not_mail counts, even one that another replaces."""
    suppressions.con.execute(
        f"""insert into {suppressions.table} by name
        select distinct customer_id, email, {", ".join(ADDRESS)}, 'do not mail' as {_STATED_REASON}
        from {customers.table} where do_not_mail"""
    )
    suppressions.given.setdefault("customer_id", customers.given["customer_id"])


def suppressions_sql(stage: Stage) -> str:
    return f"""select * exclude (sheet, line, reason) rename ({_STATED_REASON} as reason)
        from {stage.table} where reason is null"""
