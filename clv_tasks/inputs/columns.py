"""The columns of the clean tables, and the names that exports give them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from clv_tasks.config.inputs import ADDRESS

CONTACT = ("first_name", "last_name", "name", "company", *ADDRESS, "email")

TABLES = {
    "orders": {
        "customer_id": "text",
        "order_date": "date",
        "amount": "double",
        "quantity": "double",
        "order_id": "text",
        "product_id": "text",
        "category": "text",
        "cost": "double",
    },
    "customers": {
        **dict.fromkeys(("customer_id", *CONTACT), "text"),
        "loyalty_card": "boolean",
        "loyalty_start": "date",
        "income": "text",
        "age": "text",
        "population_density": "double",
        "share_of_wallet": "double",
    },
    "mailings": {
        "customer_id": "text",
        "mail_date": "date",
        "campaign": "text",
        "cost": "double",
        "holdout": "boolean",
    },
    "suppressions": dict.fromkeys(("customer_id", "email", *ADDRESS, "reason"), "text"),
}

# Best first. A bare `id` is absent on purpose: it is as often the row's number.
_USUAL_NAMES = {
    "customer_id": "customer number, customer no, customer code, customer key, cust id, cust no, "
    "client id, client number, account number, account no, account id, member id, household id, "
    "household key, buyer id, contact id, user id, urn, customer, client",
    "order_date": "invoice date, transaction date, purchase date, sale date, sales date, date, "
    "ordered at, order timestamp, transaction timestamp, created at, date created, timestamp",
    "amount": "net sales, net amount, line total, line amount, extended price, sales amount, "
    "sales value, sales, revenue, subtotal, order amount, order value, order total, "
    "total amount, total price, total, value, spend",
    "quantity": "qty, units, quantity ordered, order quantity",
    "unit_price": "price each, item price, price",
    "order_id": "order number, order no, invoice id, invoice number, invoice no, invoice, "
    "transaction id, basket id, receipt number, receipt no, order",
    "product_id": "sku, stock code, product code, item id, item number, item code",
    "category": "product category, department, product type",
    "cost": "cogs, cost of goods, line cost, total cost, piece cost",
    "currency": "currency code, order currency",
    "order_status": "status, financial status",
    "first_name": "first, given name, forename",
    "last_name": "last, surname, family name",
    "name": "full name, customer name, contact name",
    "company": "company name, organisation, organization, default address company",
    "address1": "address line 1, street address, street, street 1, addr1, address, "
    "default address address1",
    "address2": "address line 2, street 2, addr2, apartment, apt, suite, default address address2",
    "city": "town, default address city",
    "region": "state, province, state code, province code, state province, "
    "default address province code",
    "postal_code": "zip, zip code, postcode, zip postal code, default address zip",
    "country": "country code, default address country code",
    "email": "email address, customer email",
    "loyalty_card": "has loyalty card, loyalty member",
    "loyalty_start": "loyalty start date, loyalty since",
    "income": "household income",
    "do_not_mail": "dnm, no mail, mail opt out, postal opt out",
    "mail_date": "mailing date, drop date, date mailed, mailed on, send date, sent date, date",
    "campaign": "campaign id, campaign name, campaign code",
    "holdout": "is holdout, held out, control, is control, control group",
}


def plain(name: str) -> str:
    """Headers match whatever their letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold().replace("#", "no"))


def usual_names(column: str) -> list[str]:
    """Plain names, the column's own first."""
    return [plain(name) for name in (column, *_USUAL_NAMES.get(column, "").split(",")) if name]


def match_columns(
    header: Sequence[str],
    columns: Iterable[str],
    declared: Mapping[str, str | None],
    never_guessed: Iterable[str] = (),
) -> dict[str, str]:
    """Our name to the header's: as declared, else by our own name, else by a usual one.

    A column in `never_guessed` must be declared, or have our own name.
    """
    free = {plain(name): name for name in header if plain(name)}
    matched = {
        column: name if name in header else free[plain(name)]
        for column, name in declared.items()
        if name and plain(name) in free
    }
    for column, name in matched.items():
        if column != "customer_id":  # an e-mail may be the id as well
            free.pop(plain(name), None)
    undeclared = [column for column in columns if column not in declared]
    for names_tried in (1, None):
        for column in undeclared:
            found = [name for name in usual_names(column)[:names_tried] if name in free]
            if found and column not in matched:
                matched[column] = free.pop(found[0])
    for column in never_guessed:
        if column not in declared and plain(matched.get(column, "")) != plain(column):
            matched.pop(column, None)
    return matched
