"""Who may see an election, refreshing its forecast, and telling readers of a new one."""
