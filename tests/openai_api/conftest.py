import openai
import pytest

from bundwall.client import Client
from bundwall.v1.api_keys_pb2 import IssueApiKeyRequest
from bundwall.v1.appliance_pb2 import GetStatusRequest


@pytest.fixture
def issue(appliance):
    def run(by="engineer", **fields):
        return Client(appliance.channel(by)).api_keys.IssueApiKey(
            IssueApiKeyRequest(**{"name": "test", **fields})
        )

    return run


@pytest.fixture(scope="session")
def official(appliance):
    """OpenAI's own client, with a key."""
    address = Client(appliance.channel()).appliance.GetStatus(GetStatusRequest()).console_url
    http = openai.DefaultHttpxClient(trust_env=False)
    return lambda key: openai.OpenAI(base_url=f"{address}/v1", api_key=key, max_retries=0, http_client=http)
