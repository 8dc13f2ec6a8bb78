# One row for each piece of the mail list, seeds included.
name: list
meta: {remedy: Start a new run. This list must not be sent.}
expectations:
  - type: expect_column_values_to_be_unique
    description: No customer is listed twice
    kwargs: {column: customer_id}

  - type: expect_column_values_to_be_unique
    description: No household gets two pieces
    kwargs: {column: household}

  - type: expect_column_values_to_be_in_set
    description: Nobody on the list is suppressed or erased
    kwargs: {column: is_suppressed, value_set: [false]}

  - type: expect_column_values_to_be_in_set
    description: Nobody on the list is in the holdout
    kwargs: {column: is_held_out, value_set: [false]}

  - type: expect_column_values_to_be_in_set
    description: Every piece has a street address, where the list has addresses
    kwargs: {column: lacks_address, value_set: [false]}

  - type: expect_column_values_to_not_be_null
    description: Every piece has a key code
    kwargs: {column: key_code}

  - type: expect_table_row_count_to_be_between
    description: The pieces are within the budget and mailing.max_pieces
    kwargs: {max_value: {$PARAMETER: piece_limit}}

  - type: expect_table_row_count_to_be_between
    description: The list has neither collapsed nor exploded since the last campaign
    kwargs: {min_value: {$PARAMETER: fewest_pieces}, max_value: {$PARAMETER: most_pieces}}
    meta:
      remedy: >-
        Look at the list with --draft. If the change is intended, run again with --accept-change
        (the accept_change Param).
