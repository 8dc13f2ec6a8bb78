{{ config(materialized='ephemeral') }}

with assigned as (
    select
        ledger.customer_id,
        ledger.campaign,
        ledger.mail_date,
        ledger.holdout,
        'ledger' as recorded_in,
        -- A household gets one piece, charged to its addressee.
        case when ledger.is_addressee then nullif(ledger.cost, 0) else 0 end as cost
    from {{ source('raw', 'raw_ledger') }} as ledger

    union all

    select
        mailings.customer_id,
        mailings.campaign,
        mailings.mail_date,
        mailings.holdout,
        'mailings' as recorded_in,
        case when mailings.holdout then nullif(mailings.cost, 0) else mailings.cost end as cost
    from {{ ref('stg_mailings') }} as mailings
    where not exists (
        select 1 from {{ ref('mailing_echoes') }} as echoes
        where
            echoes.customer_id = mailings.customer_id
            and echoes.campaign = mailings.campaign
            and echoes.mail_date = mailings.mail_date
    )
)

select
    customer_id,
    campaign,
    mail_date,
    holdout,
    recorded_in,
    -- Held out is charged like mailed. Otherwise the next list would undo the experiment.
    {{ to_ticks('coalesce(cost, ' ~ var('piece_cost') ~ ')') }} as cost
from assigned
