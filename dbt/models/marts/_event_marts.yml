models:
  - name: purchases
    description: One row per sampled customer and day with an order line.
    columns:
      - name: customer_id
        data_type: string
        description: The customer.
      - name: order_date
        data_type: date
        description: Before the run's as-of date.
      - name: gross_sales
        data_type: &float "{{ 'double' if target.type in ('spark', 'databricks') else 'double precision' }}"
        description: The sum of positive lines.
      - name: returns
        data_type: *float
        description: The sum of negative lines, as a positive number.
      - name: gross_margin
        data_type: *float
        description: The margin on net sales.

  - name: sample_mailings
    description: One row per sampled customer and mailing.
    columns:
      - name: customer_id
        data_type: string
        description: The customer.
      - name: mail_date
        data_type: date
        description: Before the run's as-of date.
      - name: cost
        data_type: *float
        description: The piece's cost, sent or not.
      - name: holdout
        data_type: boolean
        description: Chosen but not sent.

  - name: weekly_counts
    description: >
      One row per customer and week with an order line or a mailing: the sample, or everyone
      when the `lstm` policy has to score them.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id, week_start]}
          config: {tags: [thorough]}
    columns:
      - name: customer_id
        data_type: string
        description: The customer.
      - name: week_start
        data_type: date
        description: A whole number of weeks before the run's as-of date.
      - name: purchases
        data_type: bigint
        description: Days with positive sales.
      - name: net_sales
        data_type: *float
        description: Sales less returns.
      - name: mailings
        data_type: bigint
        description: Mailings, sent or held out.

  - name: daily_sales
    description: One row per day on which a scored customer has an order line.
    columns:
      - name: order_date
        data_type: date
        description: Before the run's as-of date.
      - name: purchases
        data_type: bigint
        description: Customers who bought.
      - name: repeat_purchases
        data_type: bigint
        description: Those who had bought before.
      - name: new_customers
        data_type: bigint
        description: Those who had not.
      - name: net_sales
        data_type: *float
        description: Sales less returns.
      - name: repeat_net_sales
        data_type: *float
        description: Net sales after each customer's first purchase.

  - name: responses
    description: One row per customer and randomised campaign whose response window has closed.
    data_tests:
      - unique_key:
          arguments: {columns: [source, campaign, customer_id]}
          config: {tags: [thorough]}
    columns:
      - name: campaign
        data_type: string
        description: The campaign.
      - name: mail_date
        data_type: date
        description: The first day of the response window.
      - name: source
        data_type: string
        description: Either ledger or mailings. The columns from household on are the ledger's.
      - name: customer_id
        data_type: string
        description: The customer.
      - name: holdout
        data_type: boolean
        description: Chosen but not sent.
      - name: cost
        data_type: *float
        description: Money spent on this customer.
      - name: response_net_sales
        data_type: *float
        description: Net sales in the response window.
      - name: household
        data_type: string
        description: The keyed hash of the household.
      - name: below_cut
        data_type: boolean
        description: Ranked past the list's cut.
      - name: band
        data_type: bigint
        description: The band of ranks in which the draw was made.
      - name: probability
        data_type: *float
        description: The chance of being mailed.
      - name: expected_sales
        data_type: *float
        description: The forecast stored before the mailing.
      - name: expected_order_value
        data_type: *float
        description: The order value expected then.
      - name: is_addressee
        data_type: boolean
        description: The member whom the piece was addressed to.

  - name: last_mailed
    description: One row per customer with a mailing that bears on the rest period.
    columns:
      - name: customer_id
        data_type: string
        description: The customer.
      - name: last_mail_date
        data_type: date
        description: May be after the as-of date. The run's own campaign is left out.

  - name: attributes
    description: One row per scored customer, with undated traits, covariates and the first order.
    data_tests:
      - unique_key:
          arguments: {columns: [customer_id]}
          config: {tags: [thorough]}
    columns:
      - name: customer_id
        description: The customer.
      - name: income
        description: A number or a band, as text.
      - name: age
        description: A number or a band, as text.
      - name: population_density
        description: As given.
      - name: share_of_wallet
        description: As given.
      - name: first_order_value
        description: Gross sales on the day of the first purchase.
      - name: first_order_lines
        description: Positive lines on that day.
      - name: first_order_categories
        description: Categories on that day. Null if orders have no category.
      - name: first_category
        description: The category with the most sales on that day.
      - name: loyalty_card
        description: Has a card, from its start date or else from the flag.
