"""A run: its settings and dates, fixed at its start and kept in its folder."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter
from upath import UPath

from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.config.settings import Settings
from clv_tasks.errors import ClvError
from clv_tasks.windows import STALE_AFTER_DAYS, RunDates
from clv_tasks.workspace import Workspace

# A campaign names a folder at the vendor's, so it cannot hold a separator or start with a dot.
CAMPAIGN_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"


class Request(BaseModel, frozen=True):
    """What the person or the scheduler asked for."""

    run_id: str
    trigger: date
    dag: Literal["monthly", "study"] = "monthly"
    origin: Literal["command", "manual", "scheduled", "backfill"] = "manual"
    as_of: date | None = None
    campaign: str | None = Field(None, pattern=CAMPAIGN_PATTERN)
    draft: bool = False
    accept_change: bool = False  # publish even though the list has collapsed or exploded


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    workspace: Workspace
    request: Request

    @classmethod
    def create(cls, workspace: Workspace, request: Request) -> "Run":
        folder = RunFolder(workspace.runs / request.run_id)
        settings = workspace.settings.model_dump(mode="json", exclude_unset=True)
        record = {"root": workspace.root, "request": request.model_dump(), "settings": settings}
        folder.write_json("run.json", record)
        return cls(folder, workspace, request)

    @classmethod
    def open(cls, run_dir: str) -> "Run":
        folder = RunFolder(UPath(run_dir))
        record = folder.read_json("run.json")
        workspace = Workspace(Path(record["root"]), Settings.model_validate(record["settings"]))
        return cls(folder, workspace, Request.model_validate(record["request"]))

    @classmethod
    def find(cls, workspace: Workspace, run: str) -> "Run":
        """By id, or by its folder's path. Another workspace's run belongs to another ledger."""
        folder = workspace.runs / PurePath(run).name
        meant = {str(place.resolve()) for place in (UPath(run), workspace.root / run)}
        is_here = run == folder.name or str(folder.resolve()) in meant
        if not is_here or not (folder / "run.json").exists():
            raise ClvError(f"{workspace.runs} has no run {run}. Name one of the folders in it.")
        found = cls.open(str(folder))
        # The workspace may have been moved or copied since the run recorded its place.
        return replace(found, workspace=replace(found.workspace, root=workspace.root))

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @cached_property
    def dates(self) -> RunDates:
        """Known once the orders are loaded, because the newest order bounds the as-of date."""
        return TypeAdapter(RunDates).validate_python(self.folder.read_json("dates.json"))

    @property
    def first_order_date(self) -> date:
        return date.fromisoformat(self.folder.read_json("inputs.json")["first_date"])

    def fix_dates(self, dates: RunDates) -> None:
        self.folder.write_json("dates.json", asdict(dates))

    def never_publish_reasons(self) -> list[str]:
        """Why not even `clv publish` may release this run."""
        lag = (self.dates.trigger - self.dates.as_of).days
        reasons = {
            "it is a study": self.request.dag == "study",
            "it is a backfill": self.request.origin == "backfill",
            f"its as-of date is {lag} days old, and the limit is {STALE_AFTER_DAYS}": (
                self.dates.is_stale
            ),
            "clv.yml does not state economics.margin and economics.piece_cost": (
                not self.settings.economics.is_stated
            ),
        }
        return [reason for reason, applies in reasons.items() if applies]

    def draft_reasons(self) -> list[str]:
        """Why the DAG does not publish this run. Empty when it does."""
        reasons = {
            "a draft was asked for": self.request.draft,
            "mailing.publish is not true in clv.yml": not self.settings.mailing.publish,
            # `clv run` has no web page on which to approve.
            "mailing.approval is on, so it waits for `clv publish`": (
                self.settings.mailing.approval and self.request.origin == "command"
            ),
        }
        chosen = [reason for reason, applies in reasons.items() if applies]
        return chosen + self.never_publish_reasons()
