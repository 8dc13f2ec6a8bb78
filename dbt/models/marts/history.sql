select
    {{ feature_columns('known') }},
    outcomes.outcome_net_sales,
    outcomes.outcome_gross_sales,
    outcomes.outcome_purchases,
    outcomes.outcome_margin,
    outcomes.was_mailed
from {{ ref('customer_features') }} as known
inner join {{ ref('outcomes') }} as outcomes
    on known.customer_id = outcomes.customer_id and known.as_of_date = outcomes.as_of_date
