"""Where a key would go. Nothing here opens a connection."""

import base64

import pytest
from yarl import URL

from goalpath import InputError
from goalpath.orchestrate.login import find_login

CLOUD = "https://api.us-south.watson-orchestrate.cloud.ibm.com/instances/1"
AWS = "https://api.dl.watson-orchestrate.ibm.com/instances/1"
PREMISES = "https://cpd.corp.test/orchestrate/ns/instances/1"
V2_KEY = {"WO_API_KEY": base64.b64encode(b"k2:made:up").decode()}
NAMED = {"AUTHORIZATION_URL": "https://login.corp.test"}


@pytest.mark.parametrize(
    ("instance", "variables", "service"),
    [
        (CLOUD, {}, "https://iam.cloud.ibm.com/identity/token"),
        (AWS, {}, "https://iam.platform.saas.ibm.com/siusermgr/api/1.0/apikeys/token"),
        (AWS, V2_KEY, "https://account-iam.platform.saas.ibm.com/api/2.0/apikeys/token"),
        (PREMISES, {"WO_USERNAME": "ann"}, "https://cpd.corp.test/icp4d-api/v1/authorize"),
        (CLOUD, NAMED | {"WO_INSTANCE": CLOUD}, "https://login.corp.test/identity/token"),
        (CLOUD, NAMED, "https://iam.cloud.ibm.com/identity/token"),
        (PREMISES, {}, None),
        ("https://x.cloud.ibm.com.corp.test", {}, None),
        (CLOUD, {"WO_INSTANCE": AWS}, None),
        ("http://localhost:4321", {"WO_AUTH_TYPE": "mcsp"}, None),
        ("http://localhost:4321", {"WO_INSTANCE": PREMISES, "WO_USERNAME": "ann"}, None),
    ],
)
def test_a_key_goes_only_where_the_user_or_the_address_says(monkeypatch, instance, variables, service):
    for name, value in ({"WO_API_KEY": "made-up"} | variables).items():
        monkeypatch.setenv(name, value)
    login = find_login(URL(instance), {})
    assert (login and str(login.url)) == service


def test_a_key_is_not_sent_unencrypted(monkeypatch):
    monkeypatch.setenv("WO_API_KEY", "made-up")
    monkeypatch.setenv("WO_USERNAME", "ann")
    with pytest.raises(InputError, match="not encrypted"):
        find_login(URL("http://cpd.corp.test"), {})
