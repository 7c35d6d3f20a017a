"""From a fitted model to tables: examples, shares by group, exports and the choice of k."""
