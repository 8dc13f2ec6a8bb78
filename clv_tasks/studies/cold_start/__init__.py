"""Telling good customers from the rest, early (Guivernau 2022)."""
