"""Users, their credentials and their work."""
