"""HTTP routes, batching and the page."""
