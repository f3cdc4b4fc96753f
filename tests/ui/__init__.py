"""A package, so that the browser, which occupies the event loop, is closed before other tests run."""
