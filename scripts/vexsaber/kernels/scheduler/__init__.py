"""Turn a kernel in natural order, on virtual registers, into scheduled assembly."""
