// Package qdranttest is a stand-in for Qdrant, built on the official client's gRPC definitions. It is in
// strict mode, as Qdrant Cloud is, and refuses any request that it does not model. It imports none of
// the product.
package qdranttest

import (
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Key is the API key that a server wants.
const Key = "qdrant+test+key"

// A Server keeps its collections in memory.
type Server struct {
	// URL has the key in it.
	URL string

	mu          sync.Mutex
	collections map[string]*collection
	faults      map[string]error
}

type collection struct {
	params  *pb.CollectionParams
	indexes map[string]*pb.PayloadSchemaInfo
	points  map[string]*pb.PointStruct
}

// Start runs a server on loopback until the test ends. It keeps gRPC's limit
// of 4 MiB a request, which is lower than Qdrant's.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{
		URL:         "http://" + listener.Addr().String() + "?api_key=" + url.QueryEscape(Key),
		collections: map[string]*collection{},
		faults:      map[string]error{},
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(s.admit),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}))
	pb.RegisterCollectionsServer(server, collections{s: s})
	pb.RegisterPointsServer(server, points{s: s})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return s
}

// FailNext refuses the next call of a method, such as "/qdrant.Points/Upsert".
func (s *Server) FailNext(method string, code codes.Code) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[method] = status.Error(code, "a fault of the test's")
}

// admit checks the key, and runs one call at a time.
func (s *Server) admit(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "api-key"), Key) {
		return nil, status.Error(codes.Unauthenticated, "the API key is wrong")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.faults[info.FullMethod]; err != nil {
		delete(s.faults, info.FullMethod)
		if status.Code(err) == codes.ResourceExhausted {
			_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", "1"))
		}
		return nil, err
	}
	return handle(ctx, request)
}

func (s *Server) find(name string) (*collection, error) {
	if c := s.collections[name]; c != nil {
		return c, nil
	}
	return nil, status.Errorf(codes.NotFound, "no collection %s", name)
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

func unmodelled(what string) error {
	return status.Error(codes.Unimplemented, "the stand-in does not model "+what)
}

type collections struct {
	pb.UnimplementedCollectionsServer
	s *Server
}

func (c collections) Create(_ context.Context, r *pb.CreateCollection) (*pb.CollectionOperationResponse, error) {
	name := r.GetCollectionName()
	if name == "" || len(name) > 255 || strings.ContainsAny(name, "<>:\"/\\|?*\x00") {
		return nil, invalid("bad collection name %q", name)
	}
	for _, params := range r.GetVectorsConfig().GetParamsMap().GetMap() {
		if params.GetSize() < 1 || params.GetSize() > 65536 {
			return nil, invalid("a vector's size must be from 1 to 65536")
		}
		if params.GetDistance() != pb.Distance_Cosine {
			return nil, unmodelled("other distances than cosine")
		}
	}
	if c.s.collections[name] != nil {
		return nil, status.Errorf(codes.AlreadyExists, "collection %s exists", name)
	}
	c.s.collections[name] = &collection{
		params:  &pb.CollectionParams{VectorsConfig: r.GetVectorsConfig(), SparseVectorsConfig: r.GetSparseVectorsConfig()},
		indexes: map[string]*pb.PayloadSchemaInfo{},
		points:  map[string]*pb.PointStruct{},
	}
	return &pb.CollectionOperationResponse{Result: true}, nil
}

func (c collections) Get(_ context.Context, r *pb.GetCollectionInfoRequest) (*pb.GetCollectionInfoResponse, error) {
	found, err := c.s.find(r.GetCollectionName())
	if err != nil {
		return nil, err
	}
	// The reply is encoded after the lock is released.
	indexes := maps.Clone(found.indexes)
	return &pb.GetCollectionInfoResponse{Result: &pb.CollectionInfo{Config: &pb.CollectionConfig{Params: found.params}, PayloadSchema: indexes}}, nil
}

func (c collections) Delete(_ context.Context, r *pb.DeleteCollection) (*pb.CollectionOperationResponse, error) {
	_, existed := c.s.collections[r.GetCollectionName()]
	delete(c.s.collections, r.GetCollectionName())
	return &pb.CollectionOperationResponse{Result: existed}, nil
}
