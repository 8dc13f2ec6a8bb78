{# dbt's own float type has four bytes on DuckDB and Spark. #}
{% macro as_float(value) -%}
    cast({{ value }} as {{ 'double' if target.type in ('spark', 'databricks') else 'double precision' }})
{%- endmacro %}

{% macro as_text(value) -%}
    cast({{ value }} as {{ dbt.type_string() }})
{%- endmacro %}
