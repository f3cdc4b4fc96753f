"""What a cancel, retry, clear or mark does to a run, and the words for it."""

from kubedag_controller.engine import repair
from kubedag_controller.engine.instance import State
from kubedag_controller.engine.news import RunNews
from kubedag_controller.engine.upgrade import carry_over
from kubedag_controller.resources.action import Cancel, Clear, Mark, Retry
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs.run import Run

Change = Cancel | Retry | Clear | Mark


def apply(run: Run, key: str, change: Change, now: float, *, latest: DagSpec | None = None) -> Run:
    """Applies the change unless one with this key has been. `run.changes` then says what it did.

    With `latest`, the result is another object. If this raises Invalid, the run is as it was.
    """
    if key in run.changes:
        return run
    had_ended, reopened = run.engine.ended is not None, run.reopened
    match change:
        case Cancel():
            repair.cancel(run.engine, now)
            said = "the run is cancelled" + ", and its teardowns go on" * bool(run.engine.table.open)
        case Mark():
            targets = repair.select(run.engine, change.task, tuple(change.index))
            repair.mark(run.engine, targets, State(change.state), now)
            said = f"{_instances(len(targets))} marked as {change.state}"
        case Retry():
            run, count = _clear(run, change, now, latest)
            said = f"{_instances(count)} cleared"
    run.changes[key] = said
    if had_ended:
        run.has_turn, run.reopened = False, reopened + 1
        run.engine.news.insert(0, RunNews("reopened", now))
    return run


def _clear(run: Run, change: Retry, now: float, latest: DagSpec | None) -> tuple[Run, int]:
    targets = []
    if latest:
        if run.engine.ended is None:
            raise Invalid("only a run that has ended can go on with the latest version: cancel it first")
        earlier, run = run, Run.prepare(run.header, latest, run.engine.started)
        run.journal_keys, run.changes = earlier.journal_keys, dict(earlier.changes)
        targets = carry_over(earlier.engine, run.engine)
    if isinstance(change, Clear):
        targets += repair.select(run.engine, change.task, tuple(change.index))
    elif not (targets := targets + repair.unsuccessful(run.engine)):
        raise Invalid("no instance of the run has failed")
    return run, repair.clear(run.engine, targets, now)


def _instances(count: int) -> str:
    return "1 instance is" if count == 1 else f"{count:,} instances are"
