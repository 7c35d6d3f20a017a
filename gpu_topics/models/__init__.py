"""What every model shares (base class, registry, file, fit), then a folder for each model."""
