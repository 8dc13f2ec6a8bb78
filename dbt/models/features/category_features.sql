with category_totals as (
    select
        category,
        period_end,
        sum(sales) as sales
    from {{ ref('category_periods') }}
    group by category, period_end
),

-- The largest category is judged anew at each date, or later sales would leak into earlier rows.
ranked as (
    select
        dates.as_of_date,
        category_totals.category,
        row_number() over (
            partition by dates.as_of_date
            order by sum(category_totals.sales) desc, md5(category_totals.category) asc
        ) as size_rank
    from {{ ref('as_of_dates') }} as dates
    inner join category_totals on dates.as_of_date >= category_totals.period_end
    group by dates.as_of_date, category_totals.category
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
        sum(events.sales) as sales,
        max(case when events.last_order_date >= dates.back_6m then 1 else 0 end) as recent
    from {{ events_before_each_date(ref('category_periods'), 'last_order_date') }}
    where spine.needs_all_features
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
