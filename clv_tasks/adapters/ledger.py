"""Who was mailed or held out, and who was erased: the one thing that cannot be rebuilt."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, date, datetime
from pathlib import PurePath
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from clv_tasks.adapters.ledger_schema import ASSIGNMENTS, ERASURES, FROZEN_FILES, PUBLICATIONS
from clv_tasks.adapters.ledger_setup import open_store
from clv_tasks.adapters.ledger_store import Store, arrow_schema
from clv_tasks.config.mailing import MIN_REST_DAYS
from clv_tasks.errors import ClvError
from clv_tasks.mailing.text import TEXT
from clv_tasks.workspace import Workspace

_COLUMNS = [column for column in ASSIGNMENTS.columns if column.name != "publication_id"]


@dataclass(frozen=True)
class Publication:
    """One revision of a campaign."""

    campaign: str
    mail_date: date
    run_dir: str
    champion: str
    pieces: int
    revision: int = 1
    destination: str = ""
    manifest: dict[str, Any] = field(default_factory=dict)
    packaging: dict[str, Any] = field(default_factory=dict)
    state: Literal["reserved", "published", "void"] = "reserved"
    id: int = 0  # given by the ledger

    @property
    def run_id(self) -> str:
        """Still names the run after the workspace has moved."""
        return PurePath(self.run_dir).name


@dataclass(frozen=True)
class Ledger:
    """Holds no connection between calls, so there is nothing to close."""

    store: Store
    secret: bytes = field(repr=False)

    @classmethod
    def open(cls, workspace: Workspace) -> "Ledger":
        return cls(*open_store(workspace))

    def exclusive(self) -> AbstractContextManager[None]:
        """Held while publishing, voiding or erasing. Readers do not wait for it."""
        return self.store.exclusive()

    def publications(self, campaign: str | None = None) -> list[Publication]:
        """Every revision in any state, oldest first."""
        with self.store.reading() as connection:
            return [p for p in _publications(connection) if campaign in (None, p.campaign)]

    def live(self, campaign: str) -> Publication | None:
        return next((p for p in self.publications(campaign) if p.state != "void"), None)

    def is_published(self, campaign: str) -> bool:
        return any(p.state == "published" for p in self.publications(campaign))

    def published(self) -> list[Publication]:
        """The confirmed revision of each campaign, in the order of their mail dates."""
        confirmed = (p for p in self.publications() if p.state == "published")
        return sorted(confirmed, key=lambda p: (p.mail_date, p.id))

    def last_published(self) -> Publication | None:
        return next(reversed(self.published()), None)

    def assignments(self, since: date | None = None) -> pd.DataFrame:
        """The rows of published campaigns mailed on or after `since`, without erased people."""
        chosen = [p for p in self.published() if since is None or p.mail_date >= since]
        with self.store.reading() as connection:
            rows = self._rows(connection, chosen, ASSIGNMENTS.columns)
        owner = pc.index_in(rows["publication_id"], pa.array([p.id for p in chosen], pa.int64()))
        for name, kind in (("campaign", pa.string()), ("mail_date", pa.date32())):
            values = pa.array([getattr(p, name) for p in chosen], kind)
            rows = rows.append_column(name, values.take(owner))
        return rows.drop_columns("publication_id").to_pandas(
            date_as_object=False,
            coerce_temporal_nanoseconds=True,
            types_mapper={pa.string(): TEXT}.get,
        )

    def reserve(
        self,
        draft: Publication,
        assignments: pd.DataFrame,
        content: bytes,
        rest_days: int = MIN_REST_DAYS,
    ) -> Publication:
        """Claim the campaign and its households and freeze the file, in one transaction."""
        schema = arrow_schema(_COLUMNS)
        rows = pa.Table.from_pandas(assignments[schema.names], preserve_index=False).cast(schema)
        with self.store.writing() as connection:
            earlier = _publications(connection)
            for other in earlier:
                if other.state != "void":
                    _refuse_same_or_unfinished(draft, other)
                    if abs((other.mail_date - draft.mail_date).days) < rest_days:
                        self._refuse_overlap(connection, rows, other)
            number = max((p.id for p in earlier), default=0) + 1
            values = asdict(draft) | {"id": number, "state": "reserved"}
            connection.execute(PUBLICATIONS.insert(), values | {"reserved_at": _now()})
            rows = rows.append_column("publication_id", pa.repeat(number, len(rows)))
            self.store.insert(connection, ASSIGNMENTS, rows)
            connection.execute(FROZEN_FILES.insert().values(publication_id=number, content=content))
        return Publication(**values)

    def frozen_content(self, publication: Publication) -> bytes:
        query = sa.select(FROZEN_FILES.c.content).filter_by(publication_id=publication.id)
        with self.store.reading() as connection:
            return connection.execute(query).scalar_one()

    def confirm(self, publication: Publication, destination: str) -> None:
        self._settle(publication, state="published", destination=destination, published_at=_now())

    def void(self, publication: Publication) -> None:
        self._settle(publication, state="void", voided_at=_now())

    def erasures(self) -> set[str]:
        with self.store.reading() as connection:
            return set(connection.scalars(sa.select(ERASURES.c.marker)))

    def add_erasures(self, markers: Collection[str]) -> None:
        with self.store.writing() as connection:
            known = sa.select(ERASURES).where(ERASURES.c.marker.in_(markers))
            if new := set(markers) - set(connection.scalars(known)):
                connection.execute(ERASURES.insert(), [{"marker": marker} for marker in new])

    def publications_naming(self, customer_ids: Collection[str]) -> list[Publication]:
        """The revisions whose file has a piece addressed to one of these customers."""
        row = ASSIGNMENTS.c
        query = sa.select(row.publication_id).where(
            row.customer_id.in_(customer_ids), row.is_addressee, ~row.holdout
        )
        with self.store.reading() as connection:
            numbers: set[int] = set(connection.scalars(query))
            return [p for p in _publications(connection) if p.id in numbers]

    def anonymise(self, customer_ids: Collection[str]) -> int:
        """The rows stay, so that a campaign's counts and cost still add up."""
        change = ASSIGNMENTS.update().where(ASSIGNMENTS.c.customer_id.in_(customer_ids))
        # A forecast is as good as a name to anyone who kept a copy of the scores.
        blank = dict.fromkeys(
            ["customer_id", "household", "expected_sales", "expected_order_value"]
        )
        with self.store.writing() as connection:
            return connection.execute(change.values(blank)).rowcount

    def _rows(self, connection: sa.Connection, owners: list[Publication], columns: Any) -> pa.Table:
        query = sa.select(*columns).where(
            ASSIGNMENTS.c.publication_id.in_([p.id for p in owners]),
            ASSIGNMENTS.c.customer_id.is_not(None),
        )
        return self.store.select(connection, query)

    def _refuse_overlap(
        self, connection: sa.Connection, rows: pa.Table, other: Publication
    ) -> None:
        keys = [ASSIGNMENTS.c.customer_id, ASSIGNMENTS.c.household]
        taken = self._rows(connection, [other], keys)
        clash = pc.or_(*(pc.is_in(rows[k.name], taken[k.name], skip_nulls=True) for k in keys))
        if households := len(rows["household"].filter(clash).unique()):
            raise ClvError(
                f"Nothing was sent: {households:,} households of this list are also in campaign "
                f"{other.campaign}, mailed on {other.mail_date}, which is within "
                "mailing.rest_days. Select the list again with `clv run`."
            )

    def _settle(self, publication: Publication, **values: Any) -> None:
        change = PUBLICATIONS.update().filter_by(id=publication.id)
        with self.store.writing() as connection:
            connection.execute(change.where(PUBLICATIONS.c.state != "void").values(values))
            connection.execute(FROZEN_FILES.delete().filter_by(publication_id=publication.id))


def unfinished(publication: Publication) -> str:
    """Nobody knows whether the vendor has such a list, so a person must settle it."""
    return (
        f"The delivery of campaign {publication.campaign} was begun and never confirmed. Finish "
        f"it with `clv publish {publication.run_id}`, or withdraw it with "
        f"`clv void {publication.campaign}`."
    )


def _refuse_same_or_unfinished(draft: Publication, other: Publication) -> None:
    if other.state == "reserved":
        raise ClvError(f"Nothing was sent. {unfinished(other)}")
    # Two names that differ in case are one folder on many vendors' servers.
    if other.campaign.lower() == draft.campaign.lower():
        raise ClvError(
            f"Campaign {other.campaign} is already published. Choose another name, or, if that "
            f"list was not posted, run `clv void {other.campaign}`."
        )


def _publications(connection: sa.Connection) -> list[Publication]:
    columns = [PUBLICATIONS.c[item.name] for item in fields(Publication)]
    rows = connection.execute(sa.select(*columns).order_by(PUBLICATIONS.c.id))
    return [Publication(**row) for row in rows.mappings()]


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
