"""What every method uses: the study of a loss, candidates for a result, and the decision of a verdict."""
