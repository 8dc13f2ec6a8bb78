"""From scored customers to the names in a vendor's file."""
