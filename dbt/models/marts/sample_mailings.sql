select
    mailings.customer_id,
    mailings.mail_date,
    {{ from_ticks('mailings.cost') }} as cost,
    mailings.holdout
from {{ ref('mail_events') }} as mailings
inner join {{ ref('buyers') }} as buyers on mailings.customer_id = buyers.customer_id
inner join {{ source('raw', 'raw_run') }} as run on mailings.mail_date < run.as_of_date
where buyers.in_sample
