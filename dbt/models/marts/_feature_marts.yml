models:
  - name: features
    description: One row per scored customer, at the run's as-of date.
    columns:
      - &customer_id
        name: customer_id
        data_type: string
        description: The customer.
      - &as_of_date
        name: as_of_date
        data_type: date
        description: The row sees only events before this day.
      - &first_purchase_date
        name: first_purchase_date
        data_type: date
        description: The first day with positive sales.
      - &last_purchase_date
        name: last_purchase_date
        data_type: date
        description: The latest day with positive sales.
      - &x
        name: x
        data_type: bigint
        description: Purchases after the first.
      - &t_x
        name: t_x
        data_type: &float "{{ 'double' if target.type in ('spark', 'databricks') else 'double precision' }}"
        description: Weeks from the first purchase to the last.
      - &tenure_weeks
        name: tenure_weeks
        data_type: *float
        description: Weeks from the first purchase to the eve of the date. The models' T.
      - &purchases
        name: purchases
        data_type: bigint
        description: Days with positive sales.
      - &days_since_last_purchase
        name: days_since_last_purchase
        data_type: bigint
        description: At least 1.
      - &gross_sales
        name: gross_sales
        data_type: *float
        description: The sum of positive lines.
      - &returns
        name: returns
        data_type: *float
        description: The sum of negative lines, as a positive number.
      - &net_sales
        name: net_sales
        data_type: *float
        description: Gross sales less returns.
      - &mean_order_value
        name: mean_order_value
        data_type: *float
        description: Gross sales per purchase.
      - &return_share
        name: return_share
        data_type: *float
        description: Returns over gross sales, at most 1.
      - &gross_margin
        name: gross_margin
        data_type: *float
        description: Net sales less cost, or the stated margin on lines without one.
      - &mailing_cost
        name: mailing_cost
        data_type: *float
        description: The cost of all mailings. Null while mailings are unknown.
      - &units
        name: units
        data_type: *float
        description: Units bought. A line without a quantity is one.
      - &purchases_3m
        name: purchases_3m
        data_type: bigint
        description: Purchases in the last 3 months.
      - &purchases_6m
        name: purchases_6m
        data_type: bigint
        description: Purchases in the last 6 months.
      - &purchases_12m
        name: purchases_12m
        data_type: bigint
        description: Purchases in the last 12 months.
      - &net_sales_3m
        name: net_sales_3m
        data_type: *float
        description: Net sales in the last 3 months.
      - &net_sales_6m
        name: net_sales_6m
        data_type: *float
        description: Net sales in the last 6 months.
      - &net_sales_12m
        name: net_sales_12m
        data_type: *float
        description: Net sales in the last 12 months.
      - &purchases_year_ago
        name: purchases_year_ago
        data_type: bigint
        description: Purchases in the horizon's window one year earlier.
      - &net_sales_year_ago
        name: net_sales_year_ago
        data_type: *float
        description: Net sales in the horizon's window one year earlier.
      - &net_sales_two_years_ago
        name: net_sales_two_years_ago
        data_type: *float
        description: Net sales in the horizon's window two years earlier.
      - &categories
        name: categories
        data_type: bigint
        description: Categories bought from. Null if orders have no category.
      - &categories_6m
        name: categories_6m
        data_type: bigint
        description: Categories bought from in the last 6 months.
      - &is_focused
        name: is_focused
        data_type: boolean
        description: Has bought from exactly one category.
      - &in_main_group
        name: in_main_group
        data_type: boolean
        description: Over half of categorised sales are in the main group.
      - &mean_interpurchase_days
        name: mean_interpurchase_days
        data_type: *float
        description: Mean days between purchases. Null for a one-time buyer.
      - &mailings_decayed
        name: mailings_decayed
        data_type: *float
        description: Mailings of the last 6 months, halved for each month back.
      - &last_mail_date
        name: last_mail_date
        data_type: date
        description: The latest mailing, sent or held out.
      - &has_loyalty_card
        name: has_loyalty_card
        data_type: boolean
        description: Had a card by then. Null if no card has a start date.

  - name: test_features
    description: One row per customer and mail date in the user's own tests, to forecast from.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}
    columns:
      - *customer_id
      - *as_of_date
      - *x
      - *t_x
      - *tenure_weeks
      - *purchases
      - *days_since_last_purchase
      - *gross_sales
      - *returns
      - *net_sales
      - *mean_order_value

  - name: history
    description: One row per sampled customer and monthly snapshot, with its outcome.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}
    columns:
      - *customer_id
      - *as_of_date
      - *first_purchase_date
      - *last_purchase_date
      - *x
      - *t_x
      - *tenure_weeks
      - *purchases
      - *days_since_last_purchase
      - *gross_sales
      - *returns
      - *net_sales
      - *mean_order_value
      - *return_share
      - *gross_margin
      - *mailing_cost
      - *units
      - *purchases_3m
      - *purchases_6m
      - *purchases_12m
      - *net_sales_3m
      - *net_sales_6m
      - *net_sales_12m
      - *purchases_year_ago
      - *net_sales_year_ago
      - *net_sales_two_years_ago
      - *categories
      - *categories_6m
      - *is_focused
      - *in_main_group
      - *mean_interpurchase_days
      - *mailings_decayed
      - *last_mail_date
      - *has_loyalty_card
      - name: outcome_net_sales
        data_type: *float
        description: Net sales in the horizon. Null until it ends, like the next three.
      - name: outcome_gross_sales
        data_type: *float
        description: Gross sales in the horizon.
      - name: outcome_purchases
        data_type: bigint
        description: Purchases in the horizon.
      - name: outcome_margin
        data_type: *float
        description: Gross margin in the horizon.
      - name: was_mailed
        data_type: boolean
        description: Mailed or held out in the month from the date. Null if unknown.

  - name: fit_input
    description: One row per distinct purchase history, which is all that Pareto/NBD needs.
    columns:
      - *x
      - *t_x
      - *tenure_weeks
      - name: customers
        data_type: bigint
        description: Scored customers with this history.
