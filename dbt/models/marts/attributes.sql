{# The user names the covariates, so no contract can list this model's columns. #}
{{ config(contract={'enforced': false}) }}

with first_lines as (
    select
        orders.customer_id,
        orders.category,
        count(*) as line_count,
        sum(orders.amount) as sales
    from {{ ref('stg_orders') }} as orders
    inner join {{ ref('buyers') }} as buyers
        on
            orders.customer_id = buyers.customer_id
            and orders.order_date = buyers.first_purchase_date
    where buyers.is_scored and orders.amount > 0
    group by orders.customer_id, orders.category
),

ranked as (
    select
        *,
        row_number() over (
            partition by customer_id
            order by category is null asc, sales desc, md5(category) asc
        ) as size_rank
    from first_lines
),

first_orders as (
    select
        customer_id,
        {{ from_ticks('sum(sales)') }} as first_order_value,
        cast(sum(line_count) as bigint) as first_order_lines,
        case
            when {{ 'true' if var('has_categories') else 'false' }} then count(category)
        end as first_order_categories,
        max(case when size_rank = 1 then category end) as first_category
    from ranked
    group by customer_id
)

select
    first_orders.customer_id,
    customers.income,
    customers.age,
    customers.population_density,
    customers.share_of_wallet,
    {% for covariate in var('covariates') %}
        customers.{{ adapter.quote(covariate) }},
    {% endfor %}
    first_orders.first_order_value,
    first_orders.first_order_lines,
    first_orders.first_order_categories,
    first_orders.first_category,
    coalesce(customers.loyalty_start < run.as_of_date, customers.loyalty_card) as loyalty_card
from first_orders
cross join {{ source('raw', 'raw_run') }} as run
left join {{ source('raw', 'raw_customers') }} as customers
    on first_orders.customer_id = customers.customer_id
