"""What a monthly run came to, for the command line, the report and MLflow."""

from typing import Any

from clv_tasks.adapters.run import Run

_STATUS = {
    "published": "Campaign {campaign} was published to {destination}.",
    "draft": "Campaign {campaign} is a draft, and nothing was sent",
    "already_published": "Campaign {campaign} was already published, and nothing was sent again",
    "nothing_to_mail": "Campaign {campaign} has nobody to mail, and nothing was sent",
}


def outcome(run: Run) -> dict[str, Any]:
    folder = run.folder
    selection, lift = folder.read_json("selection.json"), folder.read_json("lift.json")
    publication = {"status": "draft", "reasons": ["it has not been approved"]}
    if folder.has("publication.json"):
        publication = folder.read_json("publication.json")
    return {
        "status": publication["status"],
        "reasons": publication["reasons"],
        "destination": publication.get("destination"),
        "as_of": str(run.dates.as_of),
        "mail_date": str(run.dates.mail_date),
        "campaign": run.dates.campaign,
        "run_dir": str(folder.path),
        "champion": folder.read_json("champion.json")["champion"],
        "lift": {key: lift[key] for key in ("value", "low", "high", "source", "evidence_weight")},
        "pieces": selection["pieces"],
        "test_pieces": selection["below_cut"],
        "cost": selection["cost"],
        "expected_profit": {
            "value": selection["expected_profit"],
            "low": selection["expected_profit_low"],
            "high": selection["expected_profit_high"],
        },
    }


def lift_basis(lift: dict[str, Any]) -> str:
    """A first small holdout barely moves the assumption, and must not pass for a measurement."""
    is_thin = lift["source"] == "measured" and lift["evidence_weight"] < 0.5
    return "mostly assumed" if is_thin else lift["source"]


def status_sentence(result: dict[str, Any]) -> str:
    sentence = _STATUS[result["status"]].format(**result).rstrip(".")
    reasons = "; ".join(reason.rstrip(".") for reason in result["reasons"])
    return f"{sentence}: {reasons}." if reasons else f"{sentence}."
