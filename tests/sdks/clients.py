"""An agent that passes the customer's words to the official client that they name. Each finds the proxy by itself."""

import json
import sys

import anthropic
import boto3
import litellm
import openai
from google import genai
from google.oauth2.credentials import Credentials

HI = [{"role": "user", "content": "Hi"}]


def azure():
    client = openai.AzureOpenAI(api_version="2026-01-01")
    return client.chat.completions.create(model="d", messages=HI).choices[0].message.content


def azure_responses():
    return openai.AzureOpenAI(api_version="2026-01-01").responses.create(model="d", input="Hi").output_text


def gemini(**settings):
    client = genai.Client(**settings)
    return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(model="g", contents="Hi"))


def bedrock():
    messages = [{"role": "user", "content": [{"text": "Hi"}]}]
    stream = boto3.client("bedrock-runtime").converse_stream(modelId="arn:aws:bedrock:r:1:p/m", messages=messages)
    return "".join(event["contentBlockDelta"]["delta"]["text"] for event in stream["stream"] if "contentBlockDelta" in event)


def claude(client):
    return client.messages.create(model="claude-x", max_tokens=9, messages=HI).content[0].text


CLIENTS = {
    "azure": azure,
    "azure-responses": azure_responses,
    "gemini": gemini,
    "vertex": lambda: gemini(vertexai=True, project="p", location="l", credentials=Credentials("dummy-token")),
    "bedrock": bedrock,
    "claude-bedrock": lambda: claude(anthropic.AnthropicBedrock()),
    "claude-vertex": lambda: claude(anthropic.AnthropicVertex(project_id="p", region="l", access_token="dummy-token")),
}

for line in sys.stdin:
    name = json.loads(line)["user"]
    reply = CLIENTS[name]() if name in CLIENTS else litellm.completion(name, HI).choices[0].message.content
    print(json.dumps({"reply": reply}), flush=True)
