"""Find, install and run the outside tools."""
