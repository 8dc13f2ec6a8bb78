models:
  - name: outcomes
    description: >
      One row per sampled customer and monthly snapshot, with what happened from that date on.
      A window that ends after the run's as-of date is null.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}

unit_tests:
  - name: a_window_holds_its_first_day_and_is_null_until_it_ends
    model: outcomes
    given:
      - input: ref('buyers')
        rows:
          - {customer_id: a, first_purchase_date: 2025-12-01, in_sample: true}
      - input: source('raw', 'raw_run')
        rows:
          - {as_of_date: 2026-04-01}
      - input: source('raw', 'raw_history_dates')
        rows:
          - {as_of_date: 2026-01-01}
          - {as_of_date: 2026-02-01}
      - input: ref('as_of_dates')
        rows:
          - {as_of_date: 2026-01-01, horizon_end: 2026-04-01}
          - {as_of_date: 2026-02-01, horizon_end: 2026-05-01}
      - input: ref('customer_days')
        rows:
          - {customer_id: a, order_date: 2026-01-01, net_sales: 20_0000, is_purchase: true}
          - {customer_id: a, order_date: 2026-04-01, net_sales: 70_0000, is_purchase: true}
      - input: ref('mail_events')
        format: sql
        rows: select 'b' as customer_id, date '2026-01-01' as mail_date
    expect:
      rows:
        - {as_of_date: 2026-01-01, outcome_net_sales: 20, outcome_purchases: 1}
        - {as_of_date: 2026-02-01, outcome_net_sales: null, outcome_purchases: null}
