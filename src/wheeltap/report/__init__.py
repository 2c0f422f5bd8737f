"""Pages out: self-contained HTML reports."""
