web: FACTBUS_HOST=${FACTBUS_HOST:-0.0.0.0} factbus serve
filter: factbus worker filter
extract: factbus worker extract
resolve: factbus worker resolve
tiers: factbus worker tiers
index: factbus worker index
jobs: factbus worker jobs
