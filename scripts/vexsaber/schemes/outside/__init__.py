"""Code from outside the project: build a folder as its authors ship it, and check it."""
