"""Keeps the Chinese catalogues in step with the English, and builds the site's other editions."""
