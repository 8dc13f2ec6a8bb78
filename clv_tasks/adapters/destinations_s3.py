"""A bucket on S3, or on any store that speaks its protocol."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from clv_tasks.config.delivery import S3Settings
from clv_tasks.errors import ClvError, TransientError


@dataclass(frozen=True)
class S3Folder:
    client: Any
    bucket: str
    prefix: str

    @property
    def location(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}"

    def has(self, name: str) -> bool:
        with _explained(self.location):
            try:
                self.client.head_object(**self._object(name))
            except exceptions.ClientError as error:
                # A vendor may grant only the right to write, and S3 then answers 403 for any key.
                if _status(error) in (403, 404):
                    return False
                raise
            return True

    def put(self, name: str, content: bytes) -> None:
        # One request: S3 shows it whole or not at all, and a killed upload leaves no parts behind.
        with _explained(self.location):
            self.client.put_object(**self._object(name), Body=content)

    def remove(self, name: str) -> None:
        if self.has(name):
            with _explained(self.location):
                self.client.delete_object(**self._object(name))

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": f"{self.prefix}/{name}"}


def connect_s3(settings: S3Settings, campaign: str) -> S3Folder:
    with _explained(f"s3://{settings.bucket}"):
        session = boto3.Session(profile_name=settings.profile, region_name=settings.region)
        config = Config(retries={"mode": "standard"})
        client = session.client("s3", endpoint_url=settings.endpoint_url, config=config)
    return S3Folder(client, settings.bucket, posixpath.join(settings.prefix.strip("/"), campaign))


def _status(error: exceptions.ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


@contextmanager
def _explained(location: str) -> Iterator[None]:
    retry = "Check that the server is reachable, then retry."
    correct = "Check delivery.s3 and the AWS credentials in the environment."
    try:
        yield
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise TransientError(f"Delivery to {location} failed: {error} {retry}") from None
    except exceptions.ClientError as error:
        # The code alone: the server's message may quote the signed request.
        failure = f"Delivery to {location} failed: {error.response['Error'].get('Code')}."
        if _status(error) >= 500 or _status(error) in (408, 429):
            raise TransientError(f"{failure} {retry}") from None
        raise ClvError(f"{failure} {correct}") from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise ClvError(f"Delivery to {location} failed: {error}. {correct}") from None
