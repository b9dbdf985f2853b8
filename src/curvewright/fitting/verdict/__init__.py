"""Our own judgement of where a solver ended: its status, and reasons to doubt it."""
