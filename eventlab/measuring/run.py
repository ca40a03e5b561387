"""From a plan and a network to a result."""

from typing import Any

from eventlab.errors import EventlabError
from eventlab.measuring.cautions import cautions
from eventlab.measuring.plan import Plan, run_observables
from eventlab.measuring.ties import allow_for_ties
from eventlab.network import Network
from eventlab.results import Result


def run_plan(plan: Plan, network: Network) -> Result:
    """Measure a network, and record what was measured."""
    log = network.log
    if not len(log):
        raise EventlabError(f"{log.name} has no events.")
    record: dict[str, Any] = {}
    measured = run_observables(plan, network, lambda: record.update(log.provenance()))
    if network.tests_claims:
        allow_for_ties(plan, network, measured)
    warnings, remarks = cautions(network)
    record["warnings"] = [*record.get("warnings", ()), *warnings]
    remarks = log.origin.remarks + remarks
    return Result(measured, record, network.seed, remarks=remarks, network=network)
