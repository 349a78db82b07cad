# The mortgage system on PostgreSQL and Kafka: go run ./cmd/service --config config/service.yaml
# Each config is a plain Millrace file, and its path starts at this one. See docs/mortgage.md.

calculator:
  config: services/calculator.yaml

identity:
  config: services/identity.yaml

risk:
  config: services/risk.yaml
  # These are the defaults. A loan exactly at a limit is acceptable.
  rate_percent: 5 # yearly, for an application that names no rate
  min_rate_percent: 1 # the lowest that an application may name
  max_loan_to_value_percent: 80
  max_payment_to_income_percent: 45

approval:
  config: services/approval.yaml

account:
  config: services/account.yaml

documents:
  config: services/documents.yaml

payout:
  config: services/payout.yaml
  reconcile_every: 30s # how often unconfirmed payouts are held against the bank

# The simulated outside systems.
registry:
  config: services/registry.yaml

bank:
  config: services/bank.yaml
