select as_of_date
from {{ ref('purchase_features') }}
where last_purchase_date >= as_of_date or purchases < 1
