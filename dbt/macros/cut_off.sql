{#
    The one definition of what a feature may see: a customer's events strictly before the row's
    date. As of 1 March, an order of 28 February counts and an order of 1 March does not.
    The caller selects from `spine`, `dates` and `events`.
#}
{% macro events_before_each_date(relation, event_date) -%}
    {{ ref('spine') }} as spine
    inner join {{ ref('as_of_dates') }} as dates on spine.as_of_date = dates.as_of_date
    inner join {{ relation }} as events
        on spine.customer_id = events.customer_id and spine.as_of_date > events.{{ event_date }}
{%- endmacro %}

{# DuckDB totals a customer's events in cache, several times faster, if they are stored together. #}
{% macro stored_by_customer() -%}
    {{ 'order by customer_id' if target.type == 'duckdb' }}
{%- endmacro %}
