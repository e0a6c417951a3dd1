"""Answers from the page of a manual that is nearest to the question, by OpenAI's embeddings."""

import json
import sys

from openai import OpenAI

PAGES = ["Returns are free within 30 days.", "Delivery takes two working days."]
client = OpenAI()


def embed(texts: list[str]) -> list[list[float]]:
    return [row.embedding for row in client.embeddings.create(model="text-embedding-3-small", input=texts).data]


index = list(zip(embed(PAGES), PAGES))
for line in sys.stdin:
    question = json.loads(line)["user"]
    [wanted] = embed([question])
    _, page = max(index, key=lambda entry: sum(a * b for a, b in zip(entry[0], wanted)))
    answer = client.responses.create(model="gpt-6.1-sol", instructions=f"Answer from this page: {page}", input=question)
    print(json.dumps({"reply": answer.output_text}), flush=True)
