import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from clv_tasks.commands.forget import forget
from clv_tasks.commands.void import void
from clv_tasks.errors import ClvError, TransientError

servers = pytest.mark.servers


def assert_refused(shop, message):
    with pytest.raises(ClvError, match=message):
        shop.publish(shop.run())
    assert (shop.ledger.publications(), shop.delivered()) == ([], {})


@pytest.mark.parametrize(
    ("delivery", "message"),
    [
        ({"folder": "a", "s3": {"bucket": "b"}}, "one place"),
        ({"folder": "sftp://127.0.0.1/in"}, "use sftp or s3"),
        ({"sftp": {"host": "127.0.0.1", "user": "u"}}, "key_file or password_env"),
        ({"ledger_url_env": "postgresql://u:hunter2@127.0.0.1/db"}, "ledger_url_env"),
    ],
)
def test_wrong_settings_are_explained(shop, delivery, message):
    shop.values["delivery"] = delivery
    with pytest.raises(ClvError, match=message) as failure:
        _ = shop.workspace
    assert "hunter2" not in str(failure.value)


def test_a_folder_that_is_not_mounted_is_not_created(new_shop):
    shop = new_shop("folder")
    shop.vendor.rmdir()
    with pytest.raises(TransientError, match="Mount or create it"):
        shop.publish(shop.run())
    assert not shop.vendor.exists()


@pytest.mark.parametrize(
    "destination",
    ["folder", pytest.param("sftp", marks=servers), pytest.param("s3", marks=servers)],
)
def test_a_delivery_and_its_revision_arrive_and_are_copied_to_the_outbox(new_shop, destination):
    shop = new_shop(destination)
    shop.values["mailing"]["layout"] = {"format": "xlsx"}
    shop.publish(shop.run())
    assert sorted(shop.delivered()) == ["mail_list.xlsx", "manifest.json"]
    void(shop.workspace, "spring")
    del shop.values["mailing"]["layout"]
    shop.publish(shop.run("r2"))
    assert shop.assert_one_delivery()["revision"] == 2
    copy = {path.name: path.read_bytes() for path in (shop.root / "outbox/spring").iterdir()}
    assert copy == shop.delivered()


@servers
def test_sftp_trusts_only_a_known_host_key(new_shop):
    shop = new_shop("sftp")
    sftp, hosts = shop.values["delivery"]["sftp"], shop.root / "hosts"
    sftp["known_hosts"] = "hosts"
    assert_refused(shop, "Cannot read host keys")
    hosts.write_text("")
    assert_refused(shop, r"not in delivery.sftp.known_hosts.*SHA256:")
    another_key = Path(f"{sftp['key_file']}.pub").read_text()
    hosts.write_text(f"[127.0.0.1]:{sftp['port']} {another_key}")
    assert_refused(shop, "has changed")


@servers
def test_sftp_explains_a_wrong_login_or_folder(new_shop, monkeypatch):
    shop = new_shop("sftp")
    right = shop.values["delivery"]["sftp"]
    monkeypatch.setenv("PASSWORD", "wrong")
    for wrong, message in [
        ({"key_file": None, "password_env": "PASSWORD"}, "refused the login"),
        ({"key_file": "clv.yml"}, "Cannot read a private key"),
        ({"folder": f"{shop.vendor}/absent"}, "has no folder"),
    ]:
        shop.values["delivery"]["sftp"] = right | wrong
        assert_refused(shop, message)


@servers
def test_sftp_opens_a_key_with_a_passphrase(new_shop, monkeypatch):
    shop = new_shop("sftp")
    sftp = shop.values["delivery"]["sftp"]
    sftp["key_file"] = shutil.copy(sftp["key_file"], str(shop.root / "key"))
    subprocess.run(["ssh-keygen", "-q", "-p", "-N", "sesame", "-f", sftp["key_file"]], check=True)
    assert_refused(shop, "passphrase_env")
    monkeypatch.setenv("PASSPHRASE", "sesame")
    sftp["passphrase_env"] = "PASSPHRASE"
    shop.publish(shop.run())
    shop.assert_one_delivery()


@servers
def test_s3_explains_wrong_credentials_and_the_retry_delivers(new_shop, monkeypatch):
    shop = new_shop("s3")
    run = shop.run()
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(ClvError, match=r"SignatureDoesNotMatch.*credentials"):
            shop.publish(run)
    shop.publish(run)
    shop.assert_one_delivery()


@pytest.fixture
def vendor_gpg():
    """The gpg program, with a keyring of the vendor's own."""
    with tempfile.TemporaryDirectory() as home:  # short, for the agent's socket

        def gpg(*arguments, message=None):
            command = ["gpg", "--homedir", home, "--batch", "--passphrase", "", *arguments]
            return subprocess.run(command, input=message, capture_output=True, check=True).stdout

        yield gpg
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=True)


def encrypting(shop, key):
    (shop.root / "vendor.key").write_bytes(key)
    shop.values["delivery"]["encrypt_to"] = "vendor.key"
    return shop


@servers
@pytest.mark.parametrize(
    ("destination", "algorithm", "export"),
    [("sftp", "future-default", ["--armor", "--export"]), ("s3", "default", ["--export"])],
)
def test_gpg_decrypts_the_delivered_file(new_shop, vendor_gpg, destination, algorithm, export):
    vendor_gpg("--quick-generate-key", "vendor@example.com", algorithm)
    shop = encrypting(new_shop(destination), vendor_gpg(*export))
    run = shop.run()
    shop.publish(run)
    files = shop.delivered()
    assert sorted(files) == ["mail_list.csv.gpg", "manifest.json"]
    plain = vendor_gpg("--decrypt", message=files["mail_list.csv.gpg"])
    assert plain == run.folder.read_bytes("mail_list.csv")
    manifest = json.loads(files["manifest.json"])
    assert manifest["sha256"] == hashlib.sha256(files["mail_list.csv.gpg"]).hexdigest()
    assert manifest["encryption"]["decrypted_sha256"] == hashlib.sha256(plain).hexdigest()

    forget(shop.workspace, "c0001")
    copy = vendor_gpg("--decrypt", str(shop.root / "outbox/spring/mail_list.csv.gpg"))
    assert copy.splitlines() == [line for line in plain.splitlines() if b"c0001" not in line]
    assert shop.delivered() == files


@servers
def test_an_unusable_key_never_lets_plain_text_out(shop, vendor_gpg):
    assert_refused(encrypting(shop, b"not a key"), "holds no OpenPGP key")
    long_ago = ["--faked-system-time", "20200101T000000"]
    vendor_gpg(*long_ago, "--quick-generate-key", "old@example.com", "future-default", "-", "1d")
    assert_refused(encrypting(shop, vendor_gpg("--export")), "may have expired")
    (shop.root / "vendor.key").unlink()
    assert_refused(shop, "Cannot read")
