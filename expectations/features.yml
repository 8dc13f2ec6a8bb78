# One row for each customer with a purchase before the as-of date. dbt tests the keys.
name: features
meta: {remedy: Run `clv check` and compare its totals with your books.}
expectations:
  - type: expect_table_row_count_to_be_between
    description: Some customer has a purchase before the as-of date
    kwargs: {min_value: 1}

  - type: expect_column_values_to_be_between
    description: Repeat purchases are not negative
    kwargs: {column: x, min_value: 0}

  - type: expect_column_pair_values_a_to_be_greater_than_b
    description: The last purchase falls within the time observed
    kwargs: {column_A: tenure_weeks, column_B: t_x, or_equal: true, ignore_row_if: neither}

  - type: expect_column_values_to_be_between
    description: No feature sees a purchase on or after the as-of date
    kwargs: {column: days_since_last_purchase, min_value: 0}

  - type: expect_column_values_to_be_between
    description: Mean order values are positive and finite
    kwargs: {column: mean_order_value, min_value: 0, strict_min: true, max_value: 1.0e+15}

  - type: expect_column_values_to_not_be_null
    description: Every customer has net sales
    kwargs: {column: net_sales}

  - type: expect_column_values_to_be_between
    description: Nearly all customers have returned no more than they bought
    severity: warning
    kwargs: {column: net_sales, min_value: -0.005, mostly: 0.95}
    meta: {remedy: Check whether returns are recorded twice.}
