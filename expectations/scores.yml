# One row for each scored customer.
name: scores
meta: {remedy: Read the fit's diagnostics in the run folder. Another policy can be named with --policy.}
expectations:
  - type: expect_table_row_count_to_equal
    description: Every customer with a purchase is scored
    kwargs: {value: {$PARAMETER: customers}}

  - type: expect_column_values_to_be_in_set
    description: Every score is a finite number
    kwargs: {column: is_finite, value_set: [true]}

  - type: expect_column_values_to_be_between
    description: P(alive) is a probability
    kwargs: {column: p_alive, min_value: 0, max_value: 1}

  - type: expect_column_values_to_be_between
    description: Expected purchases are not negative
    kwargs: {column: expected_purchases, min_value: 0}

  - type: expect_column_values_to_be_between
    description: Expected order values are positive
    kwargs: {column: expected_order_value, min_value: 0, strict_min: true}

  - type: expect_column_values_to_be_between
    description: Expected sales are not negative
    kwargs: {column: expected_sales, min_value: 0}

  - type: expect_column_sum_to_be_between
    description: The forecast total is at most ten times the best past sales in as many days
    kwargs: {column: expected_sales, max_value: {$PARAMETER: sales_ceiling}}
