"""Removing a person from everything that this tool keeps."""

from dataclasses import dataclass

import pandas as pd
from pydantic import TypeAdapter

from clv_tasks.adapters.destinations import Folder, outbox
from clv_tasks.adapters.erasure_files import (
    customer_files,
    remove_rows,
    run_folders,
    unfinished_files,
)
from clv_tasks.adapters.ledger import Ledger, Publication, unfinished
from clv_tasks.adapters.lock import workspace_lock
from clv_tasks.adapters.publishing_parcel import SENT_PIECES, deliver, pack, withdraw
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.adapters.warehouse import erase_customer
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.identity import email_key, keyed_hash
from clv_tasks.mailing.suppression import erased_people, erasure_markers, suppressed
from clv_tasks.mailing.text import text_column
from clv_tasks.workspace import Workspace


@dataclass(frozen=True)
class Person:
    ids: list[str]  # all accounts that share their e-mail
    markers: list[str]
    has_contact: bool
    publication_ids: list[int]  # the revisions whose file had a piece for them


@dataclass(frozen=True)
class Erasure:
    person: Person
    publications: list[Publication]
    files_changed: int
    ledger_rows: int


def erase(workspace: Workspace, customer: str) -> Erasure:
    """`customer` is an id or an e-mail. If this is interrupted, repeating it finishes the work."""
    ledger = Ledger.open(workspace)
    # Publishing takes the two locks in this order too.
    with ledger.exclusive(), workspace_lock(workspace):
        folders = run_folders(workspace)
        # Erasing destroys the rows that lead from an e-mail to its ids, so a repeat needs a note.
        notes = Folder(workspace.state)
        note = notes.path / f"erasing-{keyed_hash(ledger.secret, 'request', customer)}.json"
        codec = TypeAdapter(Person)
        if note.exists():
            person = codec.validate_json(note.read_bytes())
        else:
            person = _identify(customer, folders, ledger)
        sent = [p for p in ledger.publications() if p.id in person.publication_ids]
        for frozen in (p for p in sent if p.state == "reserved"):
            raise ClvError(f"This person is in a frozen list. {unfinished(frozen)} Then try again.")
        notes.put(note.name, codec.dump_json(person))
        ledger.add_erasures(person.markers)
        for customer_id in person.ids:
            erase_customer(workspace, customer_id)
        changed = sum(_erase_from_run(folder, person, ledger.secret) for folder in folders)
        changed += sum(_repack(p, workspace) for p in sent if p.state == "published")
        rows = ledger.anonymise(person.ids)
        notes.remove(note.name)
    return Erasure(person, sent, changed, rows)


def _identify(customer: str, folders: list[RunFolder], ledger: Ledger) -> Person:
    """Every run is searched, because the person may have changed address between them."""
    secret, is_email = ledger.secret, "@" in customer
    ids = {email_key(secret, customer) if is_email else customer}
    emails = {customer.lower()} if is_email else set()
    folders = [folder for folder in folders if folder.has("contacts.parquet")]
    for folder in folders:
        own = folder.read_table("contacts.parquet", filters=[("customer_id", "in", list(ids))])
        emails |= set(text_column(own, "email").str.lower().dropna())
    markers = {email_key(secret, email) for email in emails if "@" in email}
    markers |= {keyed_hash(secret, "id", customer_id) for customer_id in ids}
    contacts = [row for f in folders for row in _contacts_of(f, ids, emails, markers, secret)]
    for contact in contacts:
        ids.add(contact["customer_id"])
        markers.update(erasure_markers(secret, contact["customer_id"], contact))
    sent = [publication.id for publication in ledger.publications_naming(ids)]
    return Person(sorted(ids), sorted(markers), bool(contacts), sent)


def _contacts_of(
    folder: RunFolder, ids: set[str], emails: set[str], markers: set[str], secret: bytes
) -> list[dict]:
    contacts = folder.read_table("contacts.parquet")
    near = contacts["customer_id"].isin(ids) | text_column(contacts, "email").str.lower().isin(
        emails
    )
    # The rule that will keep them out of later runs also decides whose rows go now.
    return contacts[near][erased_people(contacts[near], markers, secret)].to_dict("records")


def _erase_from_run(folder: RunFolder, person: Person, secret: bytes) -> int:
    for name in unfinished_files(folder):
        (folder.path / name).unlink(missing_ok=True)
    changed = {name for name in customer_files(folder) if remove_rows(folder, name, person.ids)}
    if folder.has(name := "suppressions.parquet"):  # its rows may give just an e-mail or address
        rows = folder.read_table(name)
        theirs = suppressed(rows, pd.DataFrame(), set(person.markers), secret).notna()
        if theirs.any():
            folder.write_table(name, rows[~theirs])
            changed.add(name)
    return len(changed)


def _repack(publication: Publication, workspace: Workspace) -> bool:
    """Our copy of a vendor's file is packed anew, since its layout may not print the id."""
    copy, manifest = outbox(workspace, publication.campaign), publication.manifest
    if not copy.has(manifest["file"]):
        return False  # collected by the vendor, who must not find it a second time
    folder = RunFolder(workspace.runs / publication.run_id)
    try:
        pieces = folder.read_table(SENT_PIECES)
        change = {
            "erased_pieces": publication.pieces - len(pieces),
            "sent_sha256": manifest["sha256"],
        }
        deliver(pack(pieces, publication.packaging, manifest | change), copy)
    except TransientError:
        raise
    except (FileNotFoundError, ClvError):  # the run was deleted, or the vendor's key has expired
        withdraw([publication], copy)
    return True
