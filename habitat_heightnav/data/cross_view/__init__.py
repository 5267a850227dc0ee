"""Cross-view samples: a ring of views, and the label from above."""
