# Airflow's worker, on the runner image's base. Build it from benchmarks/.
FROM python:3.11-slim
COPY peer/requirements.txt /
RUN pip install -q --no-cache-dir -r /requirements.txt
COPY dags/workloads.py /dags/
