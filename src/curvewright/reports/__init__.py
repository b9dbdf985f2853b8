"""Results as text, tables, HTML, PDF and scripts."""
