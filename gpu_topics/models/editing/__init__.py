"""Models made from other models: merged, dropped, split and updated."""
