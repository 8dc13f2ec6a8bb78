{% set days_apart = 'abs(' ~ days_between('ledger.mail_date', 'mailings.mail_date') ~ ')' %}

with pairs as (
    select
        mailings.customer_id,
        mailings.campaign,
        mailings.mail_date,
        ledger.campaign as ledger_campaign,
        -- One ledger row explains one mailing at most, so a weekly mailer keeps the others.
        row_number() over (
            partition by ledger.customer_id, ledger.campaign
            order by
                case when lower(mailings.campaign) = lower(ledger.campaign) then 0 else 1 end,
                {{ days_apart }},
                mailings.mail_date,
                md5(mailings.campaign)
        ) as closeness
    from {{ source('raw', 'raw_ledger') }} as ledger
    inner join {{ ref('stg_mailings') }} as mailings on ledger.customer_id = mailings.customer_id
    -- Vendors rename campaigns, and post a few days early or late.
    where lower(mailings.campaign) = lower(ledger.campaign) or {{ days_apart }} <= 7
)

select
    customer_id,
    campaign,
    mail_date,
    ledger_campaign
from pairs
where closeness = 1
