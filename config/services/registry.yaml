# The simulated registry has only a database.
service: registry

database:
  url: ${REGISTRY_DATABASE_URL} # postgres://app:password@db/registry
