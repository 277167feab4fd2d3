"""Each run by itself: its own figures and its table of arms."""
