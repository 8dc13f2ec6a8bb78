"""Two recurrent networks. Only lstm.py, rfm.py, training.py and what imports them need JAX."""
