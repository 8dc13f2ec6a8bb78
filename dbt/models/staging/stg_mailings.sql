select
    customer_id,
    mail_date,
    cost,
    coalesce(campaign, {{ as_text('mail_date') }}) as campaign,
    coalesce(holdout, false) as holdout
from {{ source('raw', 'raw_mailings') }}
