"""What participants have earned, and the transfers that pay them."""
