package qdrant

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/metadata"
)

const (
	// callTimeout bounds a call, so that a server that never answers gives an error.
	callTimeout   = time.Minute
	maxReplyBytes = 32 << 20
	restPort      = 6333
)

// errURL does not quote the URL, because any part of a malformed one may be the key.
var errURL = errors.New("the URL must be http://host:6334 or https://host:6334, with nothing after it but ?api_key=KEY")

func parse(raw string) (*pb.Config, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Host, "=") ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.Fragment != "" {
		return nil, errURL
	}
	// A plus in a key is one from base64, and never a space.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B"))
	key := query.Get("api_key")
	query.Del("api_key")
	if err != nil || len(query) > 0 {
		return nil, errURL
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "6334"), 10, 16)
	if err != nil {
		return nil, errURL
	}
	if port == restPort {
		return nil, errors.New("port 6333 serves REST; give the gRPC port, which is usually 6334")
	}
	// By default a server that is back might not be dialled for two minutes.
	redial := backoff.DefaultConfig
	redial.MaxDelay = 5 * time.Second
	return &pb.Config{
		// An IPv6 address keeps its brackets, because the client adds none.
		Host:                   strings.TrimSuffix(u.Host, ":"+u.Port()),
		Port:                   int(port),
		UseTLS:                 u.Scheme == "https",
		SkipCompatibilityCheck: true,
		KeepAliveTimeout:       20,
		GrpcOptions: []grpc.DialOption{
			grpc.WithChainUnaryInterceptor(intercept(key)),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: 10 * time.Second}),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
			grpc.WithDisableServiceConfig(),
		},
	}, nil
}

// intercept bounds each call and adds the key. The key is not given to the client, which would then
// write to the standard logger whenever there is no TLS.
func intercept(key string) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if key != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "api-key", key)
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
}
