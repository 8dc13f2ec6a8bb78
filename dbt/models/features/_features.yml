models:
  - name: purchase_features
    description: One row per spine row, with totals of the customer's earlier orders.
  - name: category_features
    description: One row per spine row with an earlier purchase in a named category.
  - name: mailing_features
    description: One row per spine row with an earlier mailing.
  - name: customer_features
    description: One row per spine row, with every feature. The `features` mart describes them.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}

# Money in the inputs is in ticks, so 50_0000 is 50.
unit_tests:
  - name: an_event_on_the_as_of_date_is_not_seen
    model: purchase_features
    given:
      - input: ref('spine')
        rows:
          - {customer_id: a, as_of_date: 2026-01-12}
          - {customer_id: a, as_of_date: 2026-01-13}
      - input: ref('as_of_dates')
        rows:
          - {as_of_date: 2026-01-12}
          - {as_of_date: 2026-01-13}
      - input: ref('customer_days')
        rows:
          - {customer_id: a, order_date: 2026-01-05, gross_sales: 50_0000, net_sales: 50_0000, is_purchase: true}
          - {customer_id: a, order_date: 2026-01-12, gross_sales: 0, net_sales: -50_0000, is_purchase: false}
    expect:
      rows:
        - {as_of_date: 2026-01-12, purchases: 1, returns: 0, net_sales: 50}
        - {as_of_date: 2026-01-13, purchases: 1, returns: 50, net_sales: 0}

  - name: mailings_are_halved_for_each_month_back
    model: mailing_features
    given:
      - input: ref('spine')
        rows:
          - {customer_id: a, as_of_date: 2026-07-01}
      - input: ref('as_of_dates')
        rows:
          - {as_of_date: 2026-07-01, back_1m: 2026-06-01, back_2m: 2026-05-01, back_6m: 2026-01-01}
      - input: ref('mail_events')
        format: sql
        rows: |
          select 'a' as customer_id, date '2026-06-01' as mail_date, 10000 as cost
          union all select 'a', date '2026-05-31', 10000
          union all select 'a', date '2025-12-31', 10000
    expect:
      rows:
        - {mailings_decayed: 1.5, mailing_cost: 3, last_mail_date: 2026-06-01}
