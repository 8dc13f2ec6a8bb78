name: clv
profile: clv
require-dbt-version: ">=1.11.0,<1.12.0"

flags:
  send_anonymous_usage_stats: false

# Only settings are variables. A run's dates arrive in tables, because changing a variable makes
# dbt parse the whole project again.
vars:
  margin: 0.30
  piece_cost: 0.75
  horizon_months: 3
  response_days: 45
  sample_customers: 50000
  seed: 0
  has_categories: true
  has_mailings: true
  weeks_for_everyone: false
  covariates: []

models:
  clv:
    # Without statistics, PostgreSQL plans the next model's joins for a nearly empty table.
    +post-hook: >-
      {{ 'analyze ' ~ this if target.type == 'postgres' and model.config.materialized == 'table' }}
    staging:
      +materialized: ephemeral
    intermediate:
      +materialized: table
    features:
      +materialized: table
    outcomes:
      +materialized: table
    # Most marts are read once, by their export, so storing them would only cost time.
    marts:
      +materialized: view
      +contract:
        enforced: true
