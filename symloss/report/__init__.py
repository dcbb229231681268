"""From passes to a report: each finding is replayed by the kernel and cross-checked before anyone sees it."""
