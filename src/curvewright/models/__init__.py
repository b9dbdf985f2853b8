"""The formula language, its derivatives and units, and the catalogue."""
