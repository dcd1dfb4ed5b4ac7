//! The four ways in which clients talk to a model.

use serde_json::{Value, json};

use crate::outside::{Reply, Request};

/// A tool call for the model to make.
#[derive(Clone)]
pub struct Call {
    pub tool: &'static str,
    /// Text, for a tool that takes no JSON.
    pub input: Value,
}

pub fn call(tool: &'static str, input: Value) -> Call {
    Call { tool, input }
}

#[derive(Clone, Copy)]
pub enum Protocol {
    AnthropicMessages,
    ChatCompletions,
    Responses,
    Gemini,
}

impl Protocol {
    /// The request's address says which it is.
    pub fn of(request: &Request) -> Option<Self> {
        match request.target.split('?').next()? {
            path if path.ends_with("/messages") => Some(Self::AnthropicMessages),
            path if path.ends_with("/chat/completions") => Some(Self::ChatCompletions),
            path if path.ends_with("/responses") => Some(Self::Responses),
            path => path.ends_with(":streamGenerateContent").then_some(Self::Gemini),
        }
    }

    /// A call, or else a last word. `id` is new each time.
    pub fn reply(self, id: &str, model: &Value, call: Option<Call>) -> Reply {
        match self {
            Self::AnthropicMessages => anthropic(id, model, call),
            Self::ChatCompletions => chat(id, model, call),
            Self::Responses => responses(id, call),
            Self::Gemini => gemini(call),
        }
    }
}

pub fn messages(request: &Request) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| request.body[key].as_array()).map_or(&[], Vec::as_slice)
}

/// All the text that has followed the model's own last message.
pub fn news(request: &Request) -> String {
    let is_models = |message: &Value| {
        matches!(message["role"].as_str(), Some("assistant" | "model"))
            || matches!(message["type"].as_str(), Some("function_call" | "custom_tool_call"))
    };
    messages(request).rsplit(is_models).next().unwrap_or_default().iter().map(text_in).collect()
}

pub fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text_in).collect(),
        Value::Object(fields) => fields.values().map(text_in).collect(),
        _ => String::new(),
    }
}

fn anthropic(id: &str, model: &Value, call: Option<Call>) -> Reply {
    let (block, delta, end) = match call {
        Some(Call { tool, input }) => (
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    Reply::events(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": end}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

fn chat(id: &str, model: &Value, call: Option<Call>) -> Reply {
    let (delta, end) = match call {
        Some(Call { tool, input }) => {
            let function = json!({"name": tool, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "Done."}), "stop"),
    };
    let chunk = |choice| json!({"id": id, "object": "chat.completion.chunk", "model": model, "choices": [choice]});
    let mut last = chunk(json!({"index": 0, "delta": {}, "finish_reason": end}));
    last["usage"] = json!({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2});
    let mut reply = Reply::events(&[chunk(json!({"index": 0, "delta": delta})), last]);
    reply.body += "data: [DONE]\n\n";
    reply
}

fn responses(id: &str, call: Option<Call>) -> Reply {
    let item = match call {
        Some(Call { tool, input: Value::String(text) }) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": text})
        }
        Some(Call { tool, input }) => {
            let (namespace, name) = tool.split_once('.').map_or((None, tool), |(space, name)| (Some(space), name));
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": input.to_string()})
        }
        None => json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}),
    };
    Reply::events(&[
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ])
}

fn gemini(call: Option<Call>) -> Reply {
    let part = call.map_or(json!({"text": "Done."}), |it| json!({"functionCall": {"name": it.tool, "args": it.input}}));
    Reply::events(&[json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})])
}
