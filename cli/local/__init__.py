"""Local Postgres and Redis, and `factbus up`, which runs the Procfile on them."""
