-- A ledger as format 1 wrote it. Users have such files: never edit this, add the next format.
CREATE TABLE clv_ledger (format_version INTEGER NOT NULL, secret TEXT NOT NULL);
CREATE TABLE clv_publications (
    id INTEGER NOT NULL,
    campaign TEXT NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    mail_date DATE NOT NULL,
    run_dir TEXT NOT NULL,
    champion TEXT NOT NULL,
    pieces INTEGER NOT NULL,
    destination TEXT NOT NULL,
    manifest JSON NOT NULL,
    packaging JSON NOT NULL,
    reserved_at DATETIME NOT NULL,
    published_at DATETIME,
    voided_at DATETIME,
    PRIMARY KEY (id),
    CHECK (state IN ('reserved', 'published', 'void')),
    UNIQUE (campaign, revision)
);
CREATE UNIQUE INDEX clv_one_live_revision ON clv_publications (campaign) WHERE state <> 'void';
CREATE TABLE clv_assignments (
    publication_id INTEGER NOT NULL,
    customer_id TEXT,
    household TEXT,
    holdout BOOLEAN NOT NULL,
    below_cut BOOLEAN NOT NULL,
    band INTEGER,
    probability DOUBLE,
    expected_sales DOUBLE,
    expected_order_value DOUBLE,
    is_addressee BOOLEAN NOT NULL,
    key_code TEXT,
    cost DOUBLE
);
CREATE INDEX ix_clv_assignments_publication_id ON clv_assignments (publication_id);
CREATE TABLE clv_frozen_files (
    publication_id INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (publication_id)
);
CREATE TABLE clv_erasures (marker TEXT NOT NULL, PRIMARY KEY (marker));

INSERT INTO clv_ledger VALUES (1, '00112233');
INSERT INTO clv_publications VALUES (
    1, '2026-03', 1, 'published', '2026-03-08', 'runs/march', 'rfm', 2, 'outbox/2026-03',
    '{"file": "mail_list.csv"}', '{"layout": {}, "public_keys": null}',
    '2026-03-01 06:00:00.000000', '2026-03-01 06:00:01.000000', NULL
);
INSERT INTO clv_assignments VALUES (1, '007', 'home', 0, 0, 2, 0.9, 12.5, 50.0, 1, 'A1', 0.75);
INSERT INTO clv_assignments VALUES (1, NULL, NULL, 0, 0, 2, 0.9, NULL, NULL, 1, 'A1', 0.75);
