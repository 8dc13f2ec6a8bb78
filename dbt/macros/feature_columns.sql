{# The columns that the features and history marts share. #}
{% macro feature_columns(alias) -%}
    {%- for column in [
        'customer_id', 'as_of_date', 'first_purchase_date', 'last_purchase_date',
        'x', 't_x', 'tenure_weeks', 'purchases', 'days_since_last_purchase',
        'gross_sales', 'returns', 'net_sales', 'mean_order_value', 'return_share',
        'gross_margin', 'mailing_cost', 'units',
        'purchases_3m', 'purchases_6m', 'purchases_12m',
        'net_sales_3m', 'net_sales_6m', 'net_sales_12m',
        'purchases_year_ago', 'net_sales_year_ago', 'net_sales_two_years_ago',
        'categories', 'categories_6m', 'is_focused', 'in_main_group',
        'mean_interpurchase_days', 'mailings_decayed', 'last_mail_date', 'has_loyalty_card',
    ] -%}
        {{ alias }}.{{ column }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
