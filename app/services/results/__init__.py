"""What an admin gets from a pool: its labels, its audits and the dashboard."""
