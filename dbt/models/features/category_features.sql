with sold as (
    select
        customer_id,
        order_date,
        category,
        amount
    from {{ ref('stg_orders') }}
    where amount > 0 and category is not null
),

category_days as (
    select
        category,
        order_date,
        sum(amount) as sales
    from sold
    group by category, order_date
),

-- The largest category is judged anew at each date, or later sales would leak into earlier rows.
ranked as (
    select
        dates.as_of_date,
        category_days.category,
        row_number() over (
            partition by dates.as_of_date
            order by sum(category_days.sales) desc, md5(category_days.category) asc
        ) as size_rank
    from {{ ref('as_of_dates') }} as dates
    inner join category_days on dates.as_of_date > category_days.order_date
    group by dates.as_of_date, category_days.category
),

main_group as (
    select
        ranked.as_of_date,
        ranked.category
    from ranked
    left join {{ source('raw', 'raw_main_group') }} as chosen on ranked.category = chosen.category
    where
        chosen.category is not null
        or (
            ranked.size_rank = 1
            and not exists (select 1 from {{ source('raw', 'raw_main_group') }})
        )
),

customer_categories as (
    select
        spine.customer_id,
        spine.as_of_date,
        events.category,
        sum(events.amount) as sales,
        max(case when events.order_date >= dates.back_6m then 1 else 0 end) as recent
    from {{ events_before_each_date('sold', 'order_date') }}
    group by spine.customer_id, spine.as_of_date, events.category
)

select
    bought.customer_id,
    bought.as_of_date,
    count(*) as categories,
    {{ count_where('bought.recent = 1') }} as categories_6m,
    sum(case when main_group.category is null then -bought.sales else bought.sales end)
    > 0 as in_main_group
from customer_categories as bought
left join main_group
    on bought.as_of_date = main_group.as_of_date and bought.category = main_group.category
group by bought.customer_id, bought.as_of_date
