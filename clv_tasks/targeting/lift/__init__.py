"""What the mail caused: randomised campaigns, pooled into the lift that sets the next list."""
