# The image that tasks run in. Build it from the repository's root.
# It starts as controller/Dockerfile does, line for line, so that the two images share those layers.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS python
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
# The public image has no bytecode for the standard library, and a Pod that is not root cannot write it.
RUN python -m compileall -q -j 0 -x '/(site-packages|tests?)/' \
      "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --user-group --create-home kubedag

FROM python AS wheel
COPY requirements/build.txt /requirements/
RUN pip install -q -r /requirements/build.txt
COPY . /source
RUN cd /source && python -m hatchling build --target wheel --directory /wheel

FROM python
COPY requirements/base.txt /requirements/
RUN pip install -q -r /requirements/base.txt

# Most files with a KubernetesPodOperator or a pod_override import this package's models.
COPY requirements/cluster.txt /requirements/
RUN pip install -q -c /requirements/cluster.txt kubernetes

# Arguments for `pip install`, such as "pandas scikit-learn". Airflow providers go in PROVIDERS, which is
# installed without dependencies because they name Airflow itself; what else they need goes in PACKAGES.
ARG PACKAGES=""
ARG PROVIDERS=""
COPY requirements/examples.txt requirements/providers.txt /requirements/
RUN if [ -n "$PACKAGES" ]; then pip install -q $PACKAGES; fi
RUN if [ -n "$PROVIDERS" ]; then pip install -q --no-deps $PROVIDERS; fi

# With no index, a dependency that `make lock` has not pinned fails the build.
COPY --from=wheel /wheel /wheel
RUN pip install -q --no-index --find-links /wheel kubedag

# Numeric, because runAsNonRoot cannot check a name.
USER 10001:10001
ENV HOME=/home/kubedag
WORKDIR /home/kubedag
CMD ["python", "-m", "kubedag_runner"]
