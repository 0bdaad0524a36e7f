"""Who may change a pool, and where slow work runs. Threads and locks are kept in here."""
