with wanted as (
    select
        buyers.customer_id,
        run.as_of_date,
        false as is_test
    from {{ ref('buyers') }} as buyers
    cross join {{ source('raw', 'raw_run') }} as run
    where buyers.is_scored

    union all

    select
        buyers.customer_id,
        history.as_of_date,
        false as is_test
    from {{ ref('buyers') }} as buyers
    inner join {{ source('raw', 'raw_history_dates') }} as history
        on buyers.first_purchase_date < history.as_of_date
    where buyers.in_sample

    union all

    select
        buyers.customer_id,
        tests.mail_date as as_of_date,
        true as is_test
    from {{ ref('buyers') }} as buyers
    inner join {{ ref('test_assignments') }} as tests
        on buyers.customer_id = tests.customer_id and buyers.first_purchase_date < tests.mail_date
    where buyers.is_scored and tests.recorded_in = 'mailings'
)

select
    customer_id,
    as_of_date,
    {{ count_where('is_test') }} > 0 as is_test,
    -- Tests can outnumber the customers, and measuring them takes only the purchase features.
    {{ count_where('not is_test') }} > 0 as needs_all_features
from wanted
group by customer_id, as_of_date
