"""The schemes in plain Python, to read and to check against. They import nothing from the rest."""
