"""The table, and the commands that change it or make another."""
