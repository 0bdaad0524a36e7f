"""What a pool is, apart from its rows and its log: its options, its labels and its columns."""
