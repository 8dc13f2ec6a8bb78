models:
  - name: purchase_features
    description: One row per spine row, with totals of the customer's earlier orders.
  - name: category_features
    description: One row per spine row that needs all features and has bought in a category.
  - name: mailing_features
    description: One row per spine row that needs all features and has an earlier mailing.
  - name: customer_features
    description: One row per spine row that needs all features. The `features` mart names them.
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
          - {customer_id: a, as_of_date: 2026-07-01, needs_all_features: true}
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

  - name: a_stated_main_group_replaces_the_largest_category
    model: category_features
    given:
      - input: ref('spine')
        rows:
          - {customer_id: a, as_of_date: 2026-07-01, needs_all_features: true}
          - {customer_id: b, as_of_date: 2026-07-01, needs_all_features: true}
      - input: ref('as_of_dates')
        rows:
          - {as_of_date: 2026-07-01}
      - input: source('raw', 'raw_main_group')
        rows:
          - {category: toys}
      - input: ref('category_periods')
        rows:
          - {customer_id: a, category: toys, last_order_date: 2026-06-05, period_end: 2026-07-01, sales: 1}
          - {customer_id: b, category: beds, last_order_date: 2026-06-05, period_end: 2026-07-01, sales: 9}
    expect:
      rows:
        - {customer_id: a, in_main_group: true}
        - {customer_id: b, in_main_group: false}

  - name: an_input_that_is_not_given_makes_nulls_and_not_zeros
    model: customer_features
    overrides:
      vars: {has_categories: false}
    given:
      - input: ref('purchase_features')
        rows:
          - {customer_id: a, as_of_date: 2026-07-01, needs_all_features: true}
      - input: ref('as_of_dates')
        rows:
          - {as_of_date: 2026-07-01, mailings_known_from: null}
      - {input: "ref('category_features')", rows: []}
      - {input: "ref('mailing_features')", rows: []}
      - {input: "source('raw', 'raw_customers')", rows: []}
    expect:
      rows:
        - {categories: null, is_focused: null, mailing_cost: null, has_loyalty_card: null}
