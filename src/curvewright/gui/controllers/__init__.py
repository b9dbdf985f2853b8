"""Turn the views' intents into edits, and the document's changes into redraws."""
