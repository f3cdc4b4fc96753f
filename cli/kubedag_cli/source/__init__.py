"""From a folder of the user's to DAGs and the code that travels with them."""
