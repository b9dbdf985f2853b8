"""From a project to the description of its plot. Only here and in ``overview`` is one read."""
