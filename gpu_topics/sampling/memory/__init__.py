"""Fitting within a device's memory: the plan, and the shards that follow it."""
