"""Writes the files that follow from the code: the CRDs, the chart's version and docs/reference."""
