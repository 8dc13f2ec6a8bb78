models:
  - name: purchase_features
    description: One row per spine row, with totals of the customer's earlier orders.
  - name: category_features
    description: One row per spine row with an earlier purchase in a named category.
  - name: mailing_features
    description: One row per spine row with an earlier mailing.
  - name: customer_features
    description: One row per spine row, with every feature. The `features` mart describes them.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, as_of_date]}
          config: {tags: [thorough]}
