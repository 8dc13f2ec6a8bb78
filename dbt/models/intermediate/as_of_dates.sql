{% set horizon = var('horizon_months') %}

with dates as (
    select as_of_date from {{ source('raw', 'raw_history_dates') }}
    union distinct
    select mail_date as as_of_date from {{ ref('test_assignments') }}
    where recorded_in = 'mailings'
),

-- Without a mailings input, nothing is known about mailings until the ledger's first.
known as (
    select min(mail_date) as first_ledger_date from {{ source('raw', 'raw_ledger') }}
)

-- As of 15 May 2026 with a horizon of three months, the outcome is [15 May, 15 August) 2026, and
-- the year-ago window is [15 May, 15 August) 2025.
select
    dates.as_of_date,
    {% for months in [1, 2, 3, 4, 5, 6, 12, 24] %}
        {{ add_months('dates.as_of_date', -months) }} as back_{{ months }}m,
    {% endfor %}
    {{ add_months('dates.as_of_date', horizon - 12) }} as year_ago_end,
    {{ add_months('dates.as_of_date', horizon - 24) }} as two_years_ago_end,
    {{ add_months('dates.as_of_date', 1) }} as month_end,
    {{ add_months('dates.as_of_date', horizon) }} as horizon_end,
    {% if var('has_mailings') %}
        cast('1900-01-01' as date)
    {% else %}
        known.first_ledger_date
    {% endif %} as mailings_known_from
from dates
cross join known
