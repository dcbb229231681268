"""Why a probability loss is proper, fair or convex, or is not."""
