"""The Python API: SymPy expressions in and out. Users import its names from `symloss`."""
