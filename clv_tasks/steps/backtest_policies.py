"""Try every ranking on the past, choose the champion, and train it for today."""

from dataclasses import asdict, replace

from clv_tasks.adapters.events import read_daily_events
from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_repeat_sales, read_timeline
from clv_tasks.targeting.backtest import profit_table, run_backtest
from clv_tasks.targeting.backtest_finding import backtest_finding, no_backtest_finding
from clv_tasks.targeting.champion import choose_champion
from clv_tasks.targeting.forecast_finding import level_record
from clv_tasks.targeting.level import forecast_level
from clv_tasks.targeting.policies import POLICIES, contenders
from clv_tasks.targeting.scorer import Scorer


def backtest_policies(run: Run) -> None:
    settings, folder = run.settings, run.folder
    timeline, names = read_timeline(run), contenders(settings.targeting)
    if "lstm" in names:
        timeline = replace(timeline, events=read_daily_events(run))
    trials = run_backtest(timeline, names)
    last = Ledger.open(run.workspace).last_published()
    verdict = choose_champion(trials, settings, last.champion if last else None)
    level = forecast_level(timeline, read_repeat_sales(run))
    scorer = Scorer.fit(verdict.champion, timeline.today, trials, level.today.factor)

    for name, content in scorer.to_files().items():
        folder.write_bytes(f"model/{name}", content)
    folder.write_csv("backtest.csv", profit_table(trials, settings.targeting.depths))
    folder.write_json("level.json", level_record(level))
    folder.write_json(
        "champion.json",
        {
            "champion": verdict.champion,
            "label": POLICIES[verdict.champion].label,
            "reason": verdict.reason,
            "lead_over_rfm": asdict(verdict.lead_over_rfm) if verdict.lead_over_rfm else None,
        },
    )
    folder.write_finding(
        "backtest",
        backtest_finding(trials, verdict, settings)
        if trials
        else no_backtest_finding(timeline.snapshots[-1].history_months, settings),
    )
