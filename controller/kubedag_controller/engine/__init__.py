"""What runs when. Pure: facts and the time go in, decisions come out, and nothing here does I/O."""
