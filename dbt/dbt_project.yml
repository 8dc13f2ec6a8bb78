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
  covariates: []

models:
  clv:
    staging:
      +materialized: ephemeral
    intermediate:
      +materialized: table
    features:
      +materialized: table
    outcomes:
      +materialized: table
    # Each mart is read once, by its export, so storing it would only cost time.
    marts:
      +materialized: view
      +contract:
        enforced: true
