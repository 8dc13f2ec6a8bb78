select {{ feature_columns('known') }}
from {{ ref('customer_features') }} as known
where exists (
    select 1 from {{ ref('test_assignments') }} as tests
    where
        tests.recorded_in = 'mailings'
        and tests.customer_id = known.customer_id
        and tests.mail_date = known.as_of_date
)
