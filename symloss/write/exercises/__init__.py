"""A report as an exercise: a problem sheet, its solutions, and an answer file that `symloss check` marks."""
