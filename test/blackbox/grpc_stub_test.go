package blackbox_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	pb "delibera/proto/delibera/v1"
	"delibera/test/rig/apptest"
	"delibera/test/rig/testenv"
)

// A stub is the stock grpc-go clients of one node.
type stub struct {
	pb.DebateServiceClient
	pb.ScenarioServiceClient
	pb.CorpusServiceClient
	grpc_health_v1.HealthClient

	t   *testing.T
	ctx context.Context
}

// newStub sends the pairs as metadata on every call that is given its ctx.
func newStub(t *testing.T, node *apptest.Node, pairs ...string) stub {
	conn, err := grpc.NewClient(strings.TrimPrefix(node.URL, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), pairs...), 2*testenv.Patience)
	t.Cleanup(func() {
		cancel()
		_ = conn.Close()
	})
	return stub{
		pb.NewDebateServiceClient(conn), pb.NewScenarioServiceClient(conn), pb.NewCorpusServiceClient(conn),
		grpc_health_v1.NewHealthClient(conn), t, ctx,
	}
}

func (s stub) ask(options *pb.DebateOptions) string {
	s.t.Helper()
	d, err := s.CreateDebate(s.ctx, &pb.CreateDebateRequest{Question: "Tabs or spaces?", Options: options})
	require.NoError(s.t, err)
	return d.GetDebateId()
}

// A following is a stream, and the events that have been read from it.
type following struct {
	stream grpc.ServerStreamingClient[pb.DebateEvent]
	events []*pb.DebateEvent
	kinds  []string
}

func (s stub) follow(req *pb.StreamDebateRequest) *following {
	s.t.Helper()
	stream, err := s.StreamDebate(s.ctx, req)
	require.NoError(s.t, err)
	return &following{stream: stream}
}

// until reads to the next event of a kind.
func (f *following) until(kind string) error {
	for {
		event, err := f.stream.Recv()
		if err != nil {
			return err
		}
		message := event.ProtoReflect()
		got := string(message.WhichOneof(message.Descriptor().Oneofs().ByName("event")).Name())
		f.events, f.kinds = append(f.events, event), append(f.kinds, got)
		if got == kind {
			return nil
		}
	}
}

// rest reads to the end, and returns the stream's status.
func (f *following) rest() error {
	if err := f.until(""); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (f *following) last() *pb.DebateEvent { return f.events[len(f.events)-1] }

// statusDetail requires a code, and returns the one detail that came with it.
func statusDetail[T any](t *testing.T, err error, code codes.Code) T {
	t.Helper()
	require.Equal(t, code, status.Code(err), "%v", err)
	details := status.Convert(err).Details()
	require.Len(t, details, 1)
	require.IsType(t, *new(T), details[0])
	return details[0].(T)
}

func violatedFields(t *testing.T, err error) (fields []string) {
	t.Helper()
	for _, violation := range statusDetail[*errdetails.BadRequest](t, err, codes.InvalidArgument).GetFieldViolations() {
		fields = append(fields, violation.GetField())
	}
	return fields
}

func protoStruct(t *testing.T, text string) *structpb.Struct {
	object := &structpb.Struct{}
	require.NoError(t, object.UnmarshalJSON([]byte(text)))
	return object
}
