"""Policies, backtests, lift and circulation depth."""
