"""Users' files into clean, typed tables."""
