"""kubedag beside the floor and Airflow, in one sitting. See docs/performance.md."""
