"""The mpmath evaluator and the cross-checks. They can veto a result and never prove one."""
