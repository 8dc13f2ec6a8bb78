with firsts as (
    select
        customer_id,
        min(order_date) as first_order_date,
        min(case when is_purchase then order_date end) as first_purchase_date
    from {{ ref('customer_days') }}
    group by customer_id
),

classified as (
    select
        firsts.customer_id,
        firsts.first_purchase_date,
        case
            when objectors.customer_id is not null then 'objects to profiling'
            when firsts.first_purchase_date < run.as_of_date then 'scored'
            when firsts.first_order_date < run.as_of_date then 'only returns or zero amounts'
            else 'first order on or after the as-of date'
        end as status
    from firsts
    cross join {{ source('raw', 'raw_run') }} as run
    left join {{ source('raw', 'raw_objectors') }} as objectors
        on firsts.customer_id = objectors.customer_id
),

-- A hash of the seed and the id draws the same people on every engine and in any row order.
drawn as (
    select customer_id
    from classified
    where status = 'scored'
    order by md5('{{ var("seed") }}:' || customer_id)
    limit {{ var('sample_customers') }}
)

select
    classified.customer_id,
    classified.first_purchase_date,
    classified.status,
    classified.status = 'scored' as is_scored,
    drawn.customer_id is not null as in_sample
from classified
left join drawn on classified.customer_id = drawn.customer_id
