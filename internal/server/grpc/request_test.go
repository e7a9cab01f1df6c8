package grpc

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/reflect/protoreflect"

	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
)

// Requests are read by field name, so a field that only one side has would be dropped without an error.
func TestEveryOptionIsReadFromItsMessage(t *testing.T) {
	message := (&pb.DebateOptions{}).ProtoReflect()
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field, one := fields.Get(i), message.New()
		switch value := one.NewField(field); {
		case field.IsMap():
			value.Map().Set(protoreflect.ValueOfString("QA").MapKey(), value.Map().NewValue())
			one.Set(field, value)
		case field.Kind() == protoreflect.StringKind:
			one.Set(field, protoreflect.ValueOfString("text"))
		default:
			one.Set(field, value)
		}
		assert.NotZero(t, read[api.Options](one.Interface()), "add %s to api.Options, as a pointer if it is optional", field.JSONName())
	}
	assert.ElementsMatch(t, []string{"memberWeights", "streamingEnabled", "compressionStrategy"},
		unmatched(reflect.TypeFor[api.Options](), message.Descriptor()), "add the option to DebateOptions in proto/")
}

func TestOptionsKeepTheValuesThatTheCallerWrote(t *testing.T) {
	options := read[api.Options](&pb.DebateOptions{
		Temperature: new(float32(0.7)), Seed: new(int64(math.MaxInt64)), EarlyStop: new(false), MaxRounds: new(int32(0)),
		Approval: "Always", Models: map[string]*pb.ModelChoice{"QA": {Model: "small"}},
	})

	assert.Equal(t, api.Options{
		Temperature: new(0.7), Seed: new(int64(math.MaxInt64)), EarlyStop: new(false), MaxRounds: new(0),
		Approval: "Always", Models: map[string]api.ModelChoice{"QA": {Model: "small"}},
	}, options)
	assert.Zero(t, read[api.Options]((*pb.DebateOptions)(nil)))
}
