# One row for each calendar day of the order log, before the as-of date.
name: inputs
expectations:
  - type: expect_column_max_to_be_between
    description: Some day has sales
    kwargs: {column: gross_sales, min_value: 0, strict_min: true}
    meta: {remedy: Check that sales are positive amounts and returns are negative.}

  - type: expect_column_sum_to_be_between
    description: Returns are smaller than sales
    kwargs: {column: net_sales, min_value: 0, strict_min: true}
    meta: {remedy: Check that sales are positive amounts and returns are negative.}

  - type: expect_column_values_to_be_null
    description: The export's last days are not nearly empty
    kwargs: {column: nearly_empty_day}
    meta:
      show_values: true
      remedy: >-
        Missing orders would read as customers' silence. Export again, or run with --as-of the
        first of these days. If trade was truly this quiet, lower checks.nearly_empty_share.

  - type: expect_column_values_to_be_null
    description: The last six months have no long gap without orders
    kwargs: {column: recent_gap}
    meta:
      show_values: true
      remedy: An export may be missing. Add it or, if you were closed, raise checks.max_gap_days.

  - type: expect_column_values_to_be_null
    description: Earlier history has no long gap without orders
    severity: warning
    kwargs: {column: old_gap}
    meta:
      show_values: true
      remedy: If an export is missing, adding it will improve the forecast.
