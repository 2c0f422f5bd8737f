"""What settings, signals, tables and batches must look like."""
