"""The calculus of sums over the classes, its normal form, bounds and limits. Trusted."""
