"""From the SoC to a board: area, bitstreams, and the link to the boot ROM."""
