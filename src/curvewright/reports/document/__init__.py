"""The report: what it covers, what it says as a list of blocks, and each format that sets those."""
