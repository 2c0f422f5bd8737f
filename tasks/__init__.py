"""The stages: each takes artifact references, calls the library and publishes an artifact."""
