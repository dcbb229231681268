"""Which passes a loss gets, and the checks between a pass and the reader."""
