"""The ledger's tables. A change here needs a new FORMAT_VERSION and a way up from the last."""

import sqlalchemy as sa

FORMAT_VERSION = 1

METADATA = sa.MetaData()

HEADER = sa.Table(
    "clv_ledger",
    METADATA,
    sa.Column("format_version", sa.Integer, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),  # the hashing key, in hexadecimal
)

PUBLICATIONS = sa.Table(
    "clv_publications",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("campaign", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("mail_date", sa.Date, nullable=False),
    sa.Column("run_dir", sa.Text, nullable=False),
    sa.Column("champion", sa.Text, nullable=False),
    sa.Column("pieces", sa.Integer, nullable=False),
    sa.Column("destination", sa.Text, nullable=False),
    sa.Column("manifest", sa.JSON, nullable=False),
    sa.Column("packaging", sa.JSON, nullable=False),  # the layout and the vendor's public key
    sa.Column("reserved_at", sa.DateTime, nullable=False),  # UTC, like the two below
    sa.Column("published_at", sa.DateTime),
    sa.Column("voided_at", sa.DateTime),
    sa.CheckConstraint("state IN ('reserved', 'published', 'void')"),
    sa.UniqueConstraint("campaign", "revision"),
)

# The database itself allows a campaign one live revision, whatever happens to the locks.
_IS_LIVE = sa.text("state <> 'void'")
sa.Index(
    "clv_one_live_revision",
    PUBLICATIONS.c.campaign,
    unique=True,
    sqlite_where=_IS_LIVE,
    postgresql_where=_IS_LIVE,
)

# No foreign key: PostgreSQL would check it once for each of a million rows.
ASSIGNMENTS = sa.Table(
    "clv_assignments",
    METADATA,
    sa.Column("publication_id", sa.Integer, nullable=False, index=True),
    sa.Column("customer_id", sa.Text),  # null once erased, as is `household`
    sa.Column("household", sa.Text),
    sa.Column("holdout", sa.Boolean, nullable=False),
    sa.Column("below_cut", sa.Boolean, nullable=False),
    sa.Column("band", sa.Integer),
    sa.Column("probability", sa.Double),
    sa.Column("expected_sales", sa.Double),
    sa.Column("expected_order_value", sa.Double),
    sa.Column("is_addressee", sa.Boolean, nullable=False),
    sa.Column("key_code", sa.Text),
    sa.Column("cost", sa.Double),
)

# The vendor's file, kept only from its reservation until its delivery is confirmed.
FROZEN_FILES = sa.Table(
    "clv_frozen_files",
    METADATA,
    sa.Column("publication_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

ERASURES = sa.Table("clv_erasures", METADATA, sa.Column("marker", sa.Text, primary_key=True))
