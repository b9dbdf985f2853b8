"""The frame of the window: its menus, its panes and its life as an application."""
