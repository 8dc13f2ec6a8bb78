import os
import secrets

import pytest

pytestmark = pytest.mark.servers


def test_a_draft_kept_on_s3_is_explained_published_and_voided(new_shop):
    import boto3  # an extra, which `make test` goes without

    s3, bucket = (
        boto3.client("s3", endpoint_url=os.environ["CLV_TEST_S3_ENDPOINT"]),
        secrets.token_hex(6),
    )
    s3.create_bucket(Bucket=bucket)
    shop = new_shop(customers=1200)
    shop.configure(runs=f"s3://{bucket}/runs")

    def stored(name):
        key = f"{draft['run_dir'].removeprefix(f's3://{bucket}/')}/{name}"
        return s3.get_object(Bucket=bucket, Key=key)["Body"].read()

    draft = shop.clv("run", "--draft")
    assert not (shop.root / "runs").exists()
    assert b"is a draft" in stored("report.html")

    assert shop.clv("publish", draft["run_dir"])["status"] == "published"
    sent = (shop.root / "outbox" / draft["campaign"] / "mail_list.csv").read_text()
    assert sent.splitlines() == stored("mail_list.csv").decode().splitlines()
    assert b"was published" in stored("report.html")
    assert shop.clv("explain", sent.splitlines()[1].split(",")[0])["decision"] == "mail"

    shop.clv("void", draft["campaign"])
    assert b"voided" in stored("report.html")
