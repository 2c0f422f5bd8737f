"""Speed against the peers, and the experiments behind the figures in docs/."""
