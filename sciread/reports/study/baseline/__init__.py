"""Every system against one: wins, ties and losses by paper."""
