sources:
  - name: raw
    description: >
      Written by clv_tasks before dbt runs. The inputs are already clean and typed, and an input
      that clv.yml does not declare is an empty table.
    schema: "{{ target.schema }}"
    tables:
      - name: raw_orders
        description: One row per order line. A negative amount is a return.
      - name: raw_customers
        description: One row per customer.
      - name: raw_mailings
        description: One row per customer and mailing in the user's own records.
      - name: raw_objectors
        description: One row per customer who objects to profiling.
      - name: raw_ledger
        description: One row per customer and published campaign, mailed or held out.
      - name: raw_run
        description: One row, with the run's as-of date, campaign and end of the rest period.
      - name: raw_history_dates
        description: One row per monthly snapshot, the run's as-of date included.
      - name: raw_main_group
        description: One row per category in `warehouse.main_group`.

models:
  - name: stg_orders
    description: One row per order line, with money and units in ticks (ten-thousandths).
  - name: stg_mailings
    description: One row per recorded mailing. An unnamed campaign is named after its date.
