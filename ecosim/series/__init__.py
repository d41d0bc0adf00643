"""Statistics of one series. Sweeps use them in their workers, and `ecosim.analysis` offers them."""
