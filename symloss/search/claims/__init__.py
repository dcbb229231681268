"""Where a claimed formula is wrong, and the slip behind it."""
