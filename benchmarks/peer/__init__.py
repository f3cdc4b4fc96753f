"""Real Airflow, in an environment of its own and tuned for latency, to compare with."""
