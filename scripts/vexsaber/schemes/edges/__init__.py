"""Inputs that take the rare paths of our three families, which random seeds would leave untried."""
