"""What every benchmark shares: records, clocks, processes and tables. Knows no operation."""
