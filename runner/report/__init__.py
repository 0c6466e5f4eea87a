"""The HTML page and the style of figures."""
