models:
  - name: outcomes
    description: >
      One row per sampled customer and monthly snapshot, with what happened from that date on.
      A window that ends after the run's as-of date is null.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}
