"""Which runs of a DAG have been kept for long enough."""

import bisect

from kubedag_controller.catalog.history import RunRecord, has_ended, was_deleted


def expired(runs: dict[str, RunRecord], *, count: int, age: float, now: float, keep_latest: bool) -> list[str]:
    """Their UIDs, oldest first. A DAGRun that somebody applied is never among them, or GitOps would run it again."""
    ended = sorted((run["ended"], uid) for uid, run in runs.items() if has_ended(run))
    ours = [(at, uid) for at, uid in ended if runs[uid]["prunable"] or was_deleted(runs[uid])]
    # The next run, or one that is under way, may wait for an earlier one to be repaired, however long ago it failed.
    dated = sorted((runs[uid]["logical_date"], uid) for _, uid in ended)
    spared = {dated[-1][1]} if dated and keep_latest else set()
    failed = [(date, uid) for date, uid in dated if runs[uid]["state"] == "failed"]
    places = (bisect.bisect_left(failed, (run["logical_date"], "")) for run in runs.values() if not has_ended(run))
    spared |= {failed[place - 1][1] for place in places if place}
    old = (uid for rank, (at, uid) in enumerate(ours) if rank < len(ours) - count or now - at > age)
    chosen = set(old) - spared
    return [uid for _, uid in ended if uid in chosen or runs[uid].get("doomed")]
