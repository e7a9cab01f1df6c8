package grpc

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/text/jsonscan"
)

// jsonOf encodes a Struct the same way in every build, because these bytes decide whether a request is a repeat.
// protojson varies its spacing on purpose.
func jsonOf(field string, object *structpb.Struct) (json.RawMessage, error) {
	if object == nil {
		return nil, nil
	}
	data, err := run.Encode(object.AsMap())
	// The request itself is the first level.
	if 1+jsonscan.Depth(data) > api.MaxDepth {
		return nil, api.Invalid{field: {fmt.Sprintf("a request may nest at most %d levels deep", api.MaxDepth)}}
	}
	return data, err
}

// read returns a T whose fields are copied from the message's fields of the same JSON names, so that a new option
// needs no code here. It does not go through protojson, which writes an int64 or a NaN as a string. A field of
// raw JSON is left to the caller.
func read[T any](message proto.Message) (v T) {
	assign(reflect.ValueOf(&v).Elem(), protoreflect.ValueOfMessage(message.ProtoReflect()))
	return v
}

// assign panics if the two types do not match. No input can cause that, and a test copies every field.
func assign(to reflect.Value, from protoreflect.Value) {
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	switch from := from.Interface().(type) {
	case protoreflect.Message:
		for _, field := range reflect.VisibleFields(to.Type()) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			source := from.Descriptor().Fields().ByJSONName(name)
			if source != nil && from.Has(source) && field.Type != reflect.TypeFor[json.RawMessage]() {
				assign(to.FieldByIndex(field.Index), from.Get(source))
			}
		}
	case protoreflect.List:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			assign(to.Index(i), from.Get(i))
		}
	case protoreflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, value := range from.Range {
			element := reflect.New(to.Type().Elem()).Elem()
			assign(element, value)
			to.SetMapIndex(reflect.ValueOf(key.String()), element)
		}
	case float32:
		to.SetFloat(decimal(from))
	default:
		to.Set(reflect.ValueOf(from).Convert(to.Type()))
	}
}

// decimal widens a float to the decimal number that the caller wrote. A plain conversion would turn 0.7 into
// 0.699999988, which would change cache keys and break ties between weights.
func decimal(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64) // ParseFloat reads whatever FormatFloat writes.
	return wide
}

// A jsonCodec refuses an unknown key. Connect's own codec drops it, so that a misspelt templateId would be answered by
// another council. Its value is the subtype of the content type that it handles.
type jsonCodec string

func (c jsonCodec) Name() string { return string(c) }

func (jsonCodec) Marshal(value any) ([]byte, error) {
	message, ok := value.(proto.Message)
	if !ok {
		return nil, fmt.Errorf("%T is not a protobuf message", value)
	}
	return protojson.Marshal(message)
}

func (jsonCodec) Unmarshal(data []byte, value any) error {
	message, ok := value.(proto.Message)
	if !ok {
		return fmt.Errorf("%T is not a protobuf message", value)
	}
	return protojson.Unmarshal(data, message)
}
