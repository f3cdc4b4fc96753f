"""The HTTP interfaces: one for runners and one for users. Each request is authenticated."""
