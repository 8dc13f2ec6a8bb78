# Tests tagged `thorough` repeat what a `group by` guarantees or what a cheaper test implies. The
# test suite runs them, and a monthly run does not.
models:
  - name: customer_days
    description: One row per customer and day with an order line. Money is in ticks.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, order_date]}
          config: {tags: [thorough]}

  - name: buyers
    description: >
      One row per customer in the order log: whether they are scored or why not, and whether they
      are in the seeded sample behind the backtests.
    columns:
      - name: customer_id
        description: The customer.
        data_tests:
          - unique:
              config: {tags: [thorough]}

  - name: mailing_echoes
    description: >
      One row per ledger row that the user's mailings also record: the same customer, under the
      same campaign name or within seven days.

  - name: mail_events
    description: One row per customer and mailing, from the ledger and the user's records, once.

  - name: test_assignments
    description: >
      One row per customer and campaign that has both mailed and held-out names, and whose
      response window has closed.
    data_tests:
      - unique_key:
          arguments: {columns: [recorded_in, campaign, customer_id]}
          config: {tags: [thorough]}

  - name: as_of_dates
    description: One row per date that features are built for, with the edges of its windows.

  - name: category_periods
    description: One row per customer, category and stretch between two as-of dates, if they bought.

  - name: spine
    description: >
      One row per customer and as-of date to describe: everyone at the run's date, the sample at
      each monthly snapshot, and the names in the user's tests at their mail date.

unit_tests:
  - name: lines_of_one_day_are_one_purchase
    model: customer_days
    given:
      - input: ref('stg_orders')
        format: sql
        rows: |
          select 'a' as customer_id, date '2026-01-05' as order_date, 500 as amount, 1 as units, 0 as margin
          union all select 'a', date '2026-01-05', 700, 2, 0
          union all select 'a', date '2026-01-12', -50, 1, 0
    expect:
      rows:
        - {order_date: 2026-01-05, gross_sales: 1200, net_sales: 1200, units: 3, is_purchase: true}
        - {order_date: 2026-01-12, gross_sales: 0, net_sales: -50, units: 0, is_purchase: false}

  - name: a_ledger_row_explains_only_the_nearest_mailing
    model: mailing_echoes
    given:
      - input: source('raw', 'raw_ledger')
        rows:
          - {customer_id: a, campaign: ours, mail_date: 2026-01-12}
      - input: ref('stg_mailings')
        format: sql
        rows: |
          select 'a' as customer_id, 'week 1' as campaign, date '2026-01-07' as mail_date
          union all select 'a', 'week 2', date '2026-01-14'
          union all select 'b', 'week 2', date '2026-01-14'
    expect:
      rows:
        - {customer_id: a, campaign: week 2, ledger_campaign: ours}

  - name: windows_stop_at_the_end_of_a_short_month
    model: as_of_dates
    overrides:
      vars: {horizon_months: 3}
    given:
      - input: source('raw', 'raw_history_dates')
        rows:
          - {as_of_date: 2026-03-31}
      - {input: "ref('test_assignments')", rows: []}
      - {input: "source('raw', 'raw_ledger')", rows: []}
    expect:
      rows:
        - {back_1m: 2026-02-28, horizon_end: 2026-06-30, year_ago_end: 2025-06-30}
