with sold as (
    select
        tests.recorded_in,
        tests.campaign,
        tests.customer_id,
        sum(later.net_sales) as net_sales
    from {{ ref('test_assignments') }} as tests
    inner join {{ ref('customer_days') }} as later
        on
            tests.customer_id = later.customer_id
            and tests.mail_date <= later.order_date
            and {{ add_days('tests.mail_date', var('response_days')) }} > later.order_date
    group by tests.recorded_in, tests.campaign, tests.customer_id
)

select
    tests.campaign,
    tests.mail_date,
    tests.recorded_in as source,
    tests.customer_id,
    tests.holdout,
    tests.cost,
    {{ from_ticks('coalesce(sold.net_sales, 0)') }} as response_net_sales,
    ledger.household,
    ledger.below_cut,
    ledger.band,
    ledger.probability,
    ledger.expected_sales,
    ledger.expected_order_value,
    ledger.is_addressee
from {{ ref('test_assignments') }} as tests
left join sold
    on
        tests.recorded_in = sold.recorded_in
        and tests.campaign = sold.campaign
        and tests.customer_id = sold.customer_id
left join {{ source('raw', 'raw_ledger') }} as ledger
    on
        tests.recorded_in = 'ledger'
        and tests.campaign = ledger.campaign
        and tests.customer_id = ledger.customer_id
