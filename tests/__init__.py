"""A regular package, since TSFEL installs one of this name that would otherwise hide it."""
