"""What each `clv` command does, apart from parsing its arguments."""
