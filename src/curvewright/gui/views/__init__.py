"""Widgets that show the document. They emit intents and offer setters."""
