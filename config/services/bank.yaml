# The simulated bank has only a database.
service: bank

database:
  url: ${BANK_DATABASE_URL} # postgres://app:password@db/bank
