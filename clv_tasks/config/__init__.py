"""clv.yml, one module for each block."""
