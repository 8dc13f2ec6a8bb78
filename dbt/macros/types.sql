{# dbt's own float type has four bytes on DuckDB and Spark. #}
{% macro as_float(value) -%}
    cast({{ value }} as {{ 'double precision' if target.type == 'postgres' else 'double' }})
{%- endmacro %}

{# Decimals add up exactly, so no total depends on the engine or on the order of rows. #}
{% macro as_exact(value) -%}
    cast({{ value }} as decimal(18, 4))
{%- endmacro %}

{% macro as_text(value) -%}
    cast({{ value }} as {{ 'text' if target.type == 'postgres' else 'string' }})
{%- endmacro %}
