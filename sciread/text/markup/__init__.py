"""The structure of a text with Markdown, LaTeX, HTML or a model's tokens in it. Start at `parsing.parse_text`."""
