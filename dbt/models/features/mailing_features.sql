select
    spine.customer_id,
    spine.as_of_date,
    max(events.mail_date) as last_mail_date,
    {{ from_ticks('sum(events.cost)') }} as mailing_cost,
    -- Last month's mailings count in full, and each of the five months before half as much.
    sum(
        case
            {% for months in range(1, 7) %}
                when events.mail_date >= dates.back_{{ months }}m
                    then {{ as_float(0.5 ** (months - 1)) }}
            {% endfor %}
        end
    ) as mailings_decayed
from {{ events_before_each_date(ref('mail_events'), 'mail_date') }}
where spine.needs_all_features
group by spine.customer_id, spine.as_of_date
