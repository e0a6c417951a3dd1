// An agent that reads the reply that the customer names twice, through the proxy and directly, with the official SDK
// or with Vercel's. It answers "same", or with the first difference.
import { createInterface } from "node:readline";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import OpenAI from "openai";

const DIRECT = process.argv[2];
const apiKey = "dummy";
const messages = [{ role: "user", content: "Hi" }];
const openai = (base) => new OpenAI({ baseURL: `${base}/v1`, apiKey, maxRetries: 0 });

const OFFICIAL = {
  chat: (base, model) =>
    openai(base).chat.completions.create({ model, messages, stream: true, stream_options: { include_usage: true } }),
  responses: (base, model) => openai(base).responses.create({ model, input: "Hi", stream: true }),
  messages: (baseURL, model) =>
    new Anthropic({ baseURL, apiKey, maxRetries: 0 }).messages.create({ model, messages, max_tokens: 9, stream: true }),
  async gemini(baseUrl, model, isStreamed) {
    const { models } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl } });
    const request = { model, contents: "Hi" };
    return isStreamed ? models.generateContentStream(request) : [await models.generateContent(request)];
  },
  async bedrock(endpoint, modelId, isStreamed) {
    // The client speaks HTTP/2 to the proxy, as it does unless told otherwise. The scripted provider knows only 1.1.
    const handler = endpoint === DIRECT ? { requestHandler: new NodeHttpHandler() } : {};
    const client = new BedrockRuntimeClient({ endpoint, maxAttempts: 1, ...handler });
    const request = { modelId, messages: [{ role: "user", content: [{ text: "Hi" }] }] };
    if (isStreamed) return (await client.send(new ConverseStreamCommand(request))).stream;
    return [await client.send(new ConverseCommand(request))];
  },
};

const VERCEL = {
  chat: (base) => createOpenAI({ baseURL: `${base}/v1` }).chat,
  responses: (base) => createOpenAI({ baseURL: `${base}/v1` }).responses,
  messages: (base) => createAnthropic({ baseURL: `${base}/v1` }),
  gemini: (base) => createGoogleGenerativeAI({ baseURL: `${base}/v1beta`, generateId: () => "id" }),
  bedrock: (baseURL) => createAmazonBedrock({ baseURL }),
};

async function vercel(api, base, model, isStreamed) {
  const request = { prompt: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] };
  const provider = VERCEL[api](base)(model);
  return isStreamed ? (await provider.doStream(request)).stream : [await provider.doGenerate(request)];
}

// They are about the connection, or repeat the request.
const UNLIKE = new Set(["$metadata", "sdkHttpResponse", "headers", "timestamp", "tools", "instructions"]);
const isMadeUp = (key, value) => ["id", "toolCallId"].includes(key) && /^[A-Za-z0-9]{16}$/.test(value);

async function parsed(read) {
  const parts = [];
  try {
    for await (const part of await read()) {
      parts.push(JSON.stringify(part, (key, value) => (UNLIKE.has(key) || isMadeUp(key, value) ? undefined : value)));
    }
  } catch (error) {
    parts.push(`throws ${error.name}`);
  }
  return parts;
}

async function compare(message, proxy) {
  const [sdk, name] = message.split(" ");
  const api = name.split("--")[0];
  const isStreamed = !name.endsWith("json");
  const read = (base) =>
    sdk === "official" ? OFFICIAL[api](base, name, isStreamed) : vercel(api, base, name, isStreamed);
  const [direct, proxied] = [await parsed(() => read(DIRECT)), await parsed(() => read(proxy))];
  if (direct[0].startsWith("throws")) return `unread: ${direct[0]}`;
  const at = [...direct, undefined].findIndex((part, index) => part !== proxied[index]);
  return at < 0 ? "same" : `differs: ${direct[at]} against ${proxied[at]}`;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { user, endpoints } = JSON.parse(line);
  console.log(JSON.stringify({ reply: await compare(user, endpoints.anthropic) }));
}
