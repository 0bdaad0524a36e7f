"""Put rows to people, and take what they say of them."""
