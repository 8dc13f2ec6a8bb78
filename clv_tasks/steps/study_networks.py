"""Test the two recurrent networks on the past, then forecast with them."""

from dataclasses import replace

from clv_tasks.adapters.events import read_weekly_events
from clv_tasks.adapters.run import Run
from clv_tasks.findings import Finding
from clv_tasks.neural import extra
from clv_tasks.studies.unsupported import or_reason


def study_networks(run: Run) -> None:
    folder = run.folder
    if not run.settings.neural.enabled:
        return
    if not extra.is_installed():
        folder.write_finding("networks", Finding("Recurrent networks", [extra.HOW_TO_INSTALL]))
        return
    from clv_tasks.adapters.networks import read_network_study
    from clv_tasks.neural.study import FORECAST_TITLE, TEST_TITLE

    def save(files: dict[str, bytes]) -> None:
        for name, content in files.items():
            folder.write_bytes(f"networks_forecast/{name}", content)

    def forecast() -> Finding:
        return study.forecast(replace(study.timeline, events=read_weekly_events(run)).today, save)

    study = read_network_study(run)
    folder.write_finding("networks", or_reason(TEST_TITLE, study.test))
    folder.write_finding("networks_forecast", or_reason(FORECAST_TITLE, forecast))
