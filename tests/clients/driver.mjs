// Reads one job a line, runs it with a real client, and writes what that client saw.
import { createInterface } from "node:readline";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Chat, useCompletion } from "@ai-sdk/react";
import { DefaultChatTransport, generateText, lastAssistantMessageIsCompleteWithToolCalls, streamText } from "ai";
import * as old from "ai-3/react";
import { createElement } from "react";
import { renderToString } from "react-dom/server";

globalThis.AI_SDK_LOG_WARNINGS = false;

const PROVIDERS = {
  openai: (options) => createOpenAI(options),
  "openai-chat": (options) => createOpenAI(options).chat,
  compatible: (options) => createOpenAICompatible({ name: "holdback", ...options }),
  anthropic: (options) => createAnthropic(options),
};

// A hook's functions outlive the render that made them, so no DOM is needed.
function capture(hook, options) {
  let captured;
  renderToString(createElement(() => void (captured = hook(options))));
  return captured;
}

const completion = (hook) => async ({ prompt, ...options }, seen) => {
  const onError = (error) => (seen.error = error.message);
  seen.text = await capture(hook, { ...options, onError }).complete(prompt);
};

const modelOf = ({ provider, baseURL, apiKey, model }) => PROVIDERS[provider]({ baseURL, apiKey })(model);

const textOf = (message) => message.parts.map((part) => (part.type === "text" ? part.text : "")).join("");

const CLIENTS = {
  completion: completion(useCompletion),
  "completion-3": completion(old.useCompletion),

  async chat({ prompt, history, ...options }, seen) {
    const chat = new Chat({
      messages: history,
      transport: new DefaultChatTransport(options),
      onError: (error) => (seen.error = error.message),
      onFinish: ({ finishReason }) => (seen.finishReason = finishReason),
      onToolCall: ({ toolCall }) => void seen.calls.push([toolCall.toolName, toolCall.input]),
    });
    await chat.sendMessage({ text: prompt });
    seen.parts = chat.lastMessage.role === "assistant" ? chat.lastMessage.parts : [];
    seen.text = textOf(seen);
  },

  // Runs the tool that it is asked to, then has the answer written again.
  async "chat-agent"({ prompt, history, ...options }, seen) {
    const chat = new Chat({ transport: new DefaultChatTransport(options) });
    await chat.sendMessage({ text: prompt });
    const { toolCallId } = chat.lastMessage.parts.at(-1);
    await chat.addToolOutput({ tool: "find", toolCallId, output: "Found." });
    if (lastAssistantMessageIsCompleteWithToolCalls(chat)) await chat.sendMessage();
    seen.answered = chat.lastMessage.parts.map((part) => part.type);
    await chat.regenerate();
    seen.regenerated = chat.lastMessage.parts.map((part) => part.type);
  },

  // Presses Stop as soon as any text is on the page.
  async "chat-impatient"({ prompt, history, ...options }, seen) {
    const chat = new Chat({
      transport: new DefaultChatTransport(options),
      onFinish: ({ isAbort }) => (seen.stopped = isAbort),
    });
    const shown = () => (chat.lastMessage?.role === "assistant" ? textOf(chat.lastMessage) : "");
    const watch = setInterval(() => shown() && chat.stop(), 5);
    await chat.sendMessage({ text: prompt }).finally(() => clearInterval(watch));
    seen.text = shown();
  },

  async "chat-3"({ prompt, history, ...options }, seen) {
    const chat = capture(old.useChat, {
      ...options,
      initialMessages: history,
      onError: (error) => (seen.error = error.message),
      onFinish: (message, ending) => Object.assign(seen, ending, { text: message.content }),
      onToolCall: ({ toolCall }) => void seen.calls.push([toolCall.toolName, toolCall.args]),
    });
    await chat.append({ role: "user", content: prompt });
  },

  async generateText(job, seen) {
    const { text, finishReason } = await generateText({ model: modelOf(job), prompt: job.prompt });
    Object.assign(seen, { text, finishReason });
  },

  async streamText(job, seen) {
    const onError = ({ error }) => (seen.status = error.statusCode);
    const answer = streamText({ model: modelOf(job), prompt: job.prompt, onError });
    Object.assign(seen, { text: await answer.text, finishReason: await answer.finishReason });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { client, ...job } = JSON.parse(line);
  const seen = { calls: [] };
  try {
    await CLIENTS[client](job, seen);
  } catch (error) {
    Object.assign(seen, { thrown: error.message, status: seen.status ?? error.statusCode });
  }
  console.log(JSON.stringify(seen));
}
