"""The Textual app."""

import os

# Read when Textual is imported. At its 60 frames a second, a tick waits up to 33 ms behind its key's frame.
# Nothing here is animated, so frames still come only when something has changed.
os.environ.setdefault("TEXTUAL_FPS", "500")
