"""What the pages ask for, a file for each view. A handler gets all that it reads from the source of its request."""
