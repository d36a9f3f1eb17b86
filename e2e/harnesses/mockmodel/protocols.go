package mockmodel

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
)

// selectProtocol returns the stream writer for an API path, or nil.
func selectProtocol(path string) func(io.Writer, Reply, usage) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return writeAnthropicStream
	case strings.HasSuffix(path, "/responses"):
		return writeResponsesStream
	case strings.HasSuffix(path, "/chat/completions"):
		return writeChatStream
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return writeGeminiStream
	}
	return nil
}

func encodeJSON[T string | map[string]string](value T) string {
	data, _ := json.Marshal(value) // Fails only for invalid UTF-8.
	return string(data)
}

// writeEvent writes a named server-sent event. members are the JSON members that follow "type".
func writeEvent(w io.Writer, name, members string) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, members)
}

func writeAnthropicStream(w io.Writer, reply Reply, u usage) {
	block, delta, stopReason := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+encodeJSON(reply.Text)+`}`, "end_turn"
	if reply.Tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, u.serial, reply.Tool)
		delta, stopReason = `{"type":"input_json_delta","partial_json":`+encodeJSON(encodeJSON(reply.Arguments))+`}`, "tool_use"
	}
	writeEvent(w, "message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],`+
		`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":0}}`, u.serial, u.input-u.cached, u.cached))
	writeEvent(w, "content_block_start", `,"index":0,"content_block":`+block)
	writeEvent(w, "content_block_delta", `,"index":0,"delta":`+delta)
	writeEvent(w, "content_block_stop", `,"index":0`)
	writeEvent(w, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stopReason, u.output))
	writeEvent(w, "message_stop", "")
}

func writeResponsesStream(w io.Writer, reply Reply, u usage) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + encodeJSON(reply.Text) + `}]}`
	if reply.Tool != "" {
		name := `"name":` + encodeJSON(reply.Tool)
		if namespace, tool, found := strings.Cut(reply.Tool, "."); found {
			name = fmt.Sprintf(`"namespace":%q,"name":%q`, namespace, tool)
		}
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_%d",%s,"arguments":%s}`, u.serial, name, encodeJSON(encodeJSON(reply.Arguments)))
	}
	writeEvent(w, "response.created", fmt.Sprintf(`,"response":{"id":"resp_%d"}`, u.serial))
	writeEvent(w, "response.output_item.done", `,"item":`+item)
	writeEvent(w, "response.completed", fmt.Sprintf(`,"response":{"id":"resp_%d","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"total_tokens":%d}}`, u.serial, u.input, u.cached, u.output, u.input+u.output))
}

func writeChatStream(w io.Writer, reply Reply, u usage) {
	delta, finishReason := `"content":`+encodeJSON(reply.Text), "stop"
	if reply.Tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%s}}]`,
			u.serial, reply.Tool, encodeJSON(encodeJSON(reply.Arguments)))
		finishReason = "tool_calls"
	}
	prefix := fmt.Sprintf(`data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,"model":"mock",`, u.serial)
	_, _ = fmt.Fprintf(w, `%s"choices":[{"index":0,"delta":{"role":"assistant",%s},"finish_reason":null}]}`+"\n\n", prefix, delta)
	_, _ = fmt.Fprintf(w, `%s"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d},`+
		`"completion_tokens":%d,"total_tokens":%d}}`+"\n\ndata: [DONE]\n\n", prefix, finishReason, u.input, u.cached, u.output, u.input+u.output)
}

func writeGeminiStream(w io.Writer, reply Reply, u usage) {
	part := `{"text":` + encodeJSON(reply.Text) + `}`
	if reply.Tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, reply.Tool, encodeJSON(reply.Arguments))
	}
	_, _ = fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,`+
		`"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`+"\n\n", part, u.input, u.cached, u.output, u.input+u.output)
}
