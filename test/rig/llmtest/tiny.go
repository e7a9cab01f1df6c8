package llmtest

import (
	"fmt"
	"math"
	"slices"
)

const (
	width = 128 // of every layer, and more than the number of printable tokens
	heads = 2

	space       = "▁" // as SentencePiece writes it
	endOfText   = "</s>"
	firstSymbol = 3 + 256 // the printable tokens follow the special and byte ones
)

// tinyModel is a one-block llama of under a megabyte. The block's weights are
// zero and each embedding is one-hot, so the output matrix is a plain table of
// how likely one character is to follow another. As an embedder, it
// counts characters.
func tinyModel(name string) []byte {
	tokens, kinds := vocabulary()
	size := uint64(len(tokens))
	g := new(gguf)
	describe(g, name, tokens, kinds)

	scale := float32(math.Sqrt(width)) // what RMS norm makes of a one-hot vector
	embedding, output := make([]float32, size*width), make([]float32, size*width)
	for p, prev := range tokens {
		column := max(0, p-firstSymbol+1) // the unprintable tokens share column 0
		embedding[p*width+column] = scale
		for n, next := range tokens {
			output[n*width+column] = logit(prev, next) / scale
		}
	}
	g.tensor("token_embd.weight", embedding, width, size)
	g.tensor("output.weight", output, width, size)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name+".weight", slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.tensor("blk.0."+name+".weight", make([]float32, width*width), width, width)
	}
	return g.bytes()
}

func vocabulary() (tokens []string, kinds []int32) {
	const normal, unknown, control, rawByte = 1, 2, 3, 6
	tokens, kinds = []string{"<unk>", "<s>", endOfText}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, rawByte)
	}
	tokens, kinds = append(tokens, space), append(kinds, normal)
	for c := '!'; c <= '~'; c++ {
		tokens, kinds = append(tokens, string(c)), append(kinds, normal)
	}
	return tokens, kinds
}

func describe(g *gguf, name string, tokens []string, kinds []int32) {
	window := uint32(TinyWindow)
	if name == TinyEmbedder {
		const mean uint32 = 1
		window = TinyEmbedderWindow
		set(g, "llama.pooling_type", ggufUint32, mean)
	}
	set(g, "general.architecture", ggufString, "llama")
	set(g, "general.name", ggufString, name)
	for _, number := range []struct {
		key   string
		value uint32
	}{
		{"general.file_type", 0},
		{"llama.context_length", window},
		{"llama.embedding_length", width},
		{"llama.feed_forward_length", width},
		{"llama.block_count", 1},
		{"llama.attention.head_count", heads},
		{"llama.attention.head_count_kv", heads},
		{"llama.rope.dimension_count", width / heads},
		{"llama.vocab_size", uint32(len(tokens))},
		{"tokenizer.ggml.unknown_token_id", 0},
		{"tokenizer.ggml.bos_token_id", 1},
		{"tokenizer.ggml.eos_token_id", 2},
	} {
		set(g, number.key, ggufUint32, number.value)
	}
	set(g, "llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	set(g, "tokenizer.ggml.model", ggufString, "llama")
	set(g, "tokenizer.ggml.add_bos_token", ggufBool, true)
	setArray(g, "tokenizer.ggml.tokens", ggufString, tokens)
	setArray(g, "tokenizer.ggml.scores", ggufFloat32, make([]float32, len(tokens)))
	setArray(g, "tokenizer.ggml.token_type", ggufInt32, kinds)
	set(g, "tokenizer.chat_template", ggufString, chatTemplate)
}

const chatTemplate = `{% for t in tools or [] %}{{ t | tojson }}
{% endfor %}{% for m in messages %}{{ m['role'] }}: {{ m['content'] }}{% for c in m['tool_calls'] or [] %}<tool_call>` +
	`{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}</tool_call>{% endfor %}{{ '\n' }}` +
	`{%- endfor %}{% if add_generation_prompt %}assistant:{% endif %}`

// logit keeps replies in ASCII and makes them end by themselves. Even at
// temperature 0 the model walks from a to z, then stops or closes its JSON string.
func logit(prev, next string) float32 {
	switch {
	case prev == "z" && next == endOfText:
		return 4.5
	case prev == "z" && next == `"`, !isLetter(prev) && next == "a", isLetter(prev) && isLetter(next) && next[0] == prev[0]+1:
		return 3.5
	case next == "]", next == "}":
		return 2.4
	case isLetter(next), next == `"`, next == ",", isLetter(prev) && next == space, prev != ":" && next == endOfText:
		return 2
	case next == space:
		return -8
	case len(next) == 1:
		return -6
	}
	return -30
}

func isLetter(token string) bool { return len(token) == 1 && token[0] >= 'a' && token[0] <= 'z' }
