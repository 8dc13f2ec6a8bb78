# Tests tagged `thorough` repeat what a `group by` guarantees or what a cheaper test implies. The
# test suite runs them, and a monthly run does not.
models:
  - name: customer_days
    description: One row per customer and day with an order line. Positive sales make a purchase.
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

  - name: spine
    description: >
      One row per customer and as-of date to describe: everyone at the run's date, the sample at
      each monthly snapshot, and the names in the user's tests at their mail date.
