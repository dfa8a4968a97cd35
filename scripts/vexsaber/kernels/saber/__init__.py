"""The kernels of Saber's implementations."""
