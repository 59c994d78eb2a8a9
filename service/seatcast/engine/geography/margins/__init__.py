"""The `margins` geography: two contenders in each district, and the count as it comes in."""
