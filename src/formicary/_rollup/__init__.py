"""A log of events, rolled up to one row for each entity: the plan, how it is chosen, and how it is run."""
