"""The annotation screen with its panes, and the screens that open from it."""
