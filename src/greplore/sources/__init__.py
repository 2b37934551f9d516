"""Where files come from: a local folder, a remote store, or a mapping held in memory."""
