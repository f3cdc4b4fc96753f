"""The mail of `email_on_failure` and `email_on_retry`."""

from pathlib import Path

from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from kubedag.airflow_compat.configuration import conf
from kubedag.definitions.context import Context
from kubedag.mail import Addresses, send_email
from kubedag.masking import redact
from kubedag.templating.environment import render

_SUBJECT = "kubedag alert: {{ ti.dag_id }}.{{ ti.task_id }}{{ ti.map_indexes | list or '' }} [{{ ti.state }}]"
_BODY = """\
<p>Try {{ try_number }} of {{ max_tries + 1 }} failed.</p>
<p>{{ exception_html }}</p>
<p>DAG: {{ ti.dag_id }}<br>Task: {{ ti.task_id }}<br>Run: {{ ti.run_id }}</p>
<p><a href="{{ ti.log_url }}">Open its log</a></p>
"""


def send_alert(to: Addresses, context: Context) -> None:
    error = context.get("exception")
    summary = redact(f"{type(error).__name__}: {error}" if error else "")
    names = context.copy()
    names.update(max_tries=context["ti"].max_tries, exception_html=Markup("<br>").join(summary.splitlines()))
    subject = _render("subject_template", _SUBJECT, names, is_html=False)
    send_email(to, subject, _render("html_content_template", _BODY, names, is_html=True))


def _render(setting: str, default: str, names: Context, *, is_html: bool) -> str:
    path = conf.get("email", setting, None)
    # A template that is not in the image must not cost the alert.
    source = Path(path).read_text(encoding="utf-8-sig") if path and Path(path).is_file() else default
    return str(redact(render(SandboxedEnvironment(autoescape=is_html, finalize=_masked), source, names)))


def _masked(value: object) -> object:
    """Before escaping, which would change a secret so that it is no longer found."""
    return value if isinstance(value, Markup) else redact(str(value))
