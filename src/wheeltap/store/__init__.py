"""The data catalog's store of immutable, versioned artifacts."""
