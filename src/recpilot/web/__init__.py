"""The pilot study's pages and the JSON API."""
