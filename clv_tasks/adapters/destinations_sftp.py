"""A vendor's SFTP server, trusted only by a host key that is already known."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import paramiko
from paramiko.pkey import UnknownKeyType

from clv_tasks.adapters.destinations import partial_name
from clv_tasks.adapters.environment import secret_from
from clv_tasks.config.delivery import SftpSettings
from clv_tasks.errors import ClvError, TransientError

_FAILURES = (OSError, EOFError, paramiko.SSHException, paramiko.SFTPError)


@dataclass(frozen=True)
class SftpFolder:
    client: paramiko.SFTPClient
    folder: str
    location: str

    def has(self, name: str) -> bool:
        with _explained(self.location):
            try:
                self.client.stat(posixpath.join(self.folder, name))
            except FileNotFoundError:
                return False
            return True

    def put(self, name: str, content: bytes) -> None:
        partial = posixpath.join(self.folder, partial_name(name))
        with _explained(self.location):
            if not self.has(""):
                self.client.mkdir(self.folder)
            self.remove(name)  # plain SFTP, unlike OpenSSH's extension, cannot rename over a file
            try:
                self._upload(partial, content)
            except OSError:
                with suppress(*_FAILURES):
                    self.client.remove(partial)
                raise
            self.client.rename(partial, posixpath.join(self.folder, name))

    def remove(self, name: str) -> None:
        with _explained(self.location):
            for present in filter(self.has, (name, partial_name(name))):
                self.client.remove(posixpath.join(self.folder, present))

    def _upload(self, path: str, content: bytes) -> None:
        # Not `putfo`: it pipelines, and paramiko then discards the server's reply to some writes.
        with self.client.open(path, "wb") as file:
            step = file.MAX_REQUEST_SIZE
            for start in range(0, len(content), step):
                file.write(content[start : start + step])
        # paramiko also hides a failure to close.
        if self.client.stat(path).st_size != len(content):
            raise OSError("the server kept only part of the file")


class _RefuseUnknownHost(paramiko.MissingHostKeyPolicy):
    def missing_host_key(
        self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey
    ) -> None:
        raise ClvError(
            f"{hostname} is not in delivery.sftp.known_hosts. It offered the {key.get_name()} key "
            f"{key.fingerprint}. Confirm that with the vendor, then add the key to the file."
        )


@contextmanager
def connect_sftp(settings: SftpSettings, root: Path, campaign: str) -> Iterator[SftpFolder]:
    folder = posixpath.join(settings.folder, campaign)
    server = f"sftp://{settings.user}@{settings.host}:{settings.port}"
    location = f"{server}{posixpath.normpath(posixpath.join('/~', folder))}"
    with paramiko.SSHClient() as ssh:
        with _explained(location):
            _log_in(ssh, settings, root)
            client = ssh.open_sftp()
            if channel := client.get_channel():
                channel.settimeout(settings.timeout_seconds)
        if not SftpFolder(client, settings.folder, location).has(""):
            raise ClvError(
                f"{server} has no folder {settings.folder}. Correct delivery.sftp.folder."
            )
        yield SftpFolder(client, folder, location)


def _log_in(ssh: paramiko.SSHClient, settings: SftpSettings, root: Path) -> None:
    known_hosts = root / Path(settings.known_hosts).expanduser()
    try:
        ssh.load_system_host_keys(str(known_hosts))
    except (OSError, ValueError, paramiko.hostkeys.InvalidHostKey):
        raise ClvError(
            f"Cannot read host keys from {known_hosts}. Point delivery.sftp.known_hosts at a file "
            "with the vendor's host key, in OpenSSH's format."
        ) from None
    ssh.set_missing_host_key_policy(_RefuseUnknownHost())
    variable, seconds = settings.password_env, settings.timeout_seconds
    try:
        ssh.connect(
            settings.host,
            settings.port,
            settings.user,
            password=secret_from(variable, "delivery.sftp.password_env") if variable else None,
            pkey=_private_key(settings, root),
            allow_agent=False,
            look_for_keys=False,
            timeout=seconds,
            banner_timeout=seconds,
            auth_timeout=seconds,
            channel_timeout=seconds,
        )
    except paramiko.BadHostKeyException as error:
        raise ClvError(
            f"The host key of {settings.host} has changed, to {error.key.fingerprint}. Nothing was "
            f"sent. Confirm the new key with the vendor before you update {known_hosts}."
        ) from None
    except paramiko.AuthenticationException:
        raise ClvError(
            f"{settings.host} refused the login of {settings.user}. Check the user and the key or "
            "password in delivery.sftp."
        ) from None


def _private_key(settings: SftpSettings, root: Path) -> paramiko.PKey | None:
    if not settings.key_file:
        return None
    path, variable = root / Path(settings.key_file).expanduser(), settings.passphrase_env
    # Annotated as text by paramiko, but handed to a library that takes only bytes.
    passphrase = (
        secret_from(variable, "delivery.sftp.passphrase_env").encode() if variable else None
    )
    try:
        return paramiko.PKey.from_path(path, passphrase)  # type: ignore[arg-type]
    except (OSError, ValueError, TypeError, paramiko.SSHException, UnknownKeyType):
        raise ClvError(
            f"Cannot read a private key from {path}. Check delivery.sftp.key_file, and "
            "passphrase_env if the key has a passphrase."
        ) from None


@contextmanager
def _explained(location: str) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        raise TransientError(
            f"Delivery to {location} failed: {str(error).strip(': ') or type(error).__name__}. "
            "Check that the server is reachable, writable and has space, then retry."
        ) from None
