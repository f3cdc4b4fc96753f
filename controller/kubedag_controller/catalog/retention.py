"""Which runs of a DAG have been kept for long enough."""

from kubedag_controller.catalog.history import RunRecord, has_ended


def expired(runs: dict[str, RunRecord], *, count: int, age: float, now: float, keep_latest: bool) -> list[str]:
    """Their UIDs, oldest first. A DAGRun that somebody applied is never among them, or GitOps would run it again."""
    ended = sorted((run["ended"], uid) for uid, run in runs.items() if has_ended(run))
    ours = [(at, uid) for at, uid in ended if runs[uid]["prunable"] or _was_deleted(runs[uid])]
    # The next run may wait for this one to be repaired, however long ago it failed.
    latest = max(((runs[uid]["logical_date"], uid) for _, uid in ended), default=None) if keep_latest else None
    old = (uid for rank, (at, uid) in enumerate(ours) if rank < len(ours) - count or now - at > age)
    chosen = {uid for uid in old if not latest or uid != latest[1]}
    return [uid for _, uid in ended if uid in chosen or runs[uid].get("doomed")]


def _was_deleted(run: RunRecord) -> bool:
    return run.get("gone", False) and not run.get("lost")
