"""Jinja in task arguments. jinja2 itself is imported only once a text turns out to need it."""
