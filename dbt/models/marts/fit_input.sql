select
    x,
    t_x,
    tenure_weeks,
    count(*) as customers
from {{ ref('features') }}
group by x, t_x, tenure_weeks
