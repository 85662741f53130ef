"""The processes that `serve` runs, and the supervisor that runs them."""
