{#
    Between staging and the features, money and units are whole numbers of ten-thousandths, called
    ticks. Whole floats add up exactly (to 9e11 of a currency), so no total depends on the engine
    or on the order of rows. Decimals would do the same, several times more slowly.
#}
{% macro to_ticks(value) -%}
    {{ as_float('floor((' ~ value ~ ') * 10000 + 0.5)') }}
{%- endmacro %}

{% macro from_ticks(ticks) -%}
    ({{ ticks }}) / 10000
{%- endmacro %}

{% macro count_where(condition) -%}
    count(case when {{ condition }} then 1 end)
{%- endmacro %}

{% macro total_where(ticks, condition) -%}
    {{ from_ticks('sum(case when ' ~ condition ~ ' then ' ~ ticks ~ ' else 0 end)') }}
{%- endmacro %}
