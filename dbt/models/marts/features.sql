{{ config(materialized='table') }}

select {{ feature_columns('known') }}
from {{ ref('customer_features') }} as known
inner join {{ source('raw', 'raw_run') }} as run on known.as_of_date = run.as_of_date
