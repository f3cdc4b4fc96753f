"""OpenLineage events for runs and tries. It is imported only when there is somewhere to send them."""
