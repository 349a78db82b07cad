# The mortgage system on PostgreSQL and Kafka: go run ./cmd/service --config config/service.yaml
# Each config is a plain Millrace file, and its path starts at this one. See docs/mortgage.md.

calculator:
  config: services/calculator.yaml

risk:
  config: services/risk.yaml
  # These are the defaults. A loan exactly at a limit is acceptable.
  rate_percent: 5 # yearly
  max_loan_to_value_percent: 80
  max_payment_to_income_percent: 45
