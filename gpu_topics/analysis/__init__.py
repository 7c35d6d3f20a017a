"""From a fitted model to tables: examples, differences between groups, exports, the choice of k."""
