{% macro count_where(condition) -%}
    count(case when {{ condition }} then 1 end)
{%- endmacro %}

{% macro sum_where(value, condition) -%}
    {{ as_float('sum(case when ' ~ condition ~ ' then ' ~ value ~ ' else 0 end)') }}
{%- endmacro %}

{# A line's own cost where it has one, and the stated margin on the rest. #}
{% macro gross_margin(known_margin, uncosted_sales) -%}
    {{ as_float(known_margin) }} + {{ as_float(var('margin')) }} * {{ as_float(uncosted_sales) }}
{%- endmacro %}
