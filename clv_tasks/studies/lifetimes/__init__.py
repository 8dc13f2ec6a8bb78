"""Profitable lifetime duration and its drivers (Reinartz and Kumar 2003)."""
