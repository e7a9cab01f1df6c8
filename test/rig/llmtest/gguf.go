package llmtest

import (
	"bytes"
	"encoding/binary"
)

// A gguf builds a model file in version 3 of the format that llama.cpp reads:
// a header, metadata, an index of tensors, and their data.
type gguf struct {
	metadata, index, data bytes.Buffer
	keys, tensors         uint64
}

// The format's codes for types of value.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9

	ggufFloat32Tensor uint32 = 0
)

func set[T uint32 | float32 | bool | string](g *gguf, key string, kind uint32, value T) {
	g.keys++
	put(&g.metadata, key)
	put(&g.metadata, kind)
	put(&g.metadata, value)
}

func setArray[T int32 | float32 | string](g *gguf, key string, kind uint32, values []T) {
	set(g, key, ggufArray, kind)
	put(&g.metadata, uint64(len(values)))
	for _, value := range values {
		put(&g.metadata, value)
	}
}

func (g *gguf) tensor(name string, values []float32, shape ...uint64) {
	g.tensors++
	put(&g.index, name)
	put(&g.index, uint32(len(shape)))
	put(&g.index, shape)
	put(&g.index, ggufFloat32Tensor)
	put(&g.index, uint64(g.data.Len()))
	put(&g.data, values)
	align(&g.data)
}

func (g *gguf) bytes() []byte {
	const version uint32 = 3
	file := bytes.NewBufferString("GGUF")
	put(file, version)
	put(file, []uint64{g.tensors, g.keys})
	file.Write(g.metadata.Bytes())
	file.Write(g.index.Bytes())
	align(file)
	file.Write(g.data.Bytes())
	return file.Bytes()
}

func put[T bool | string | int32 | uint32 | uint64 | float32 | []uint64 | []float32](b *bytes.Buffer, value T) {
	if text, ok := any(value).(string); ok {
		putString(b, text)
		return
	}
	_ = binary.Write(b, binary.LittleEndian, value) // a buffer takes every one of these types
}

func putString(b *bytes.Buffer, text string) {
	b.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(text))))
	b.WriteString(text)
}

func align(b *bytes.Buffer) {
	const boundary = 32
	b.Write(make([]byte, (boundary-b.Len()%boundary)%boundary))
}
