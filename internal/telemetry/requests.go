package telemetry

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/felixge/httpsnoop"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// A request is what [Route] needs in order to rename a server span.
type request struct {
	span trace.Span
	verb string
}

type requestKey struct{}

// Requests gives each request, except for probes, a server span in the caller's trace if there
// is one. Paths and queries are left out, because they are the caller's text.
func (t *Telemetry) Requests(next http.Handler) http.Handler {
	if t.traces == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsProbe(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		verb, method := knownMethod(r.Method)
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := t.tracer.Start(ctx, verb, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(method))
		defer span.End()

		ctx = context.WithValue(ctx, requestKey{}, request{span, verb})
		status := httpsnoop.CaptureMetrics(next, w, r.WithContext(ctx)).Code
		span.SetAttributes(semconv.HTTPResponseStatusCode(status))
		if status >= http.StatusInternalServerError {
			markFailed(span, strconv.Itoa(status))
		}
	})
}

// Route names the span of the request in ctx, if it has one. The pattern is the
// router's, such as /debates/:id, and is empty when no route matched.
func Route(ctx context.Context, pattern, correlationID string) {
	r, ok := ctx.Value(requestKey{}).(request)
	if !ok {
		return
	}
	r.span.SetAttributes(attribute.String(keyCorrelation, correlationID))
	if pattern != "" {
		r.span.SetName(r.verb + " " + pattern)
		r.span.SetAttributes(semconv.HTTPRoute(pattern))
	}
}

// Fail marks the span of the request in ctx, if it has one, for a protocol whose
// HTTP status is 200 whatever happens.
func Fail(ctx context.Context, class string) {
	if r, ok := ctx.Value(requestKey{}).(request); ok {
		markFailed(r.span, class)
	}
}

// IsProbe reports whether a path is that of a health or readiness check.
func IsProbe(path string) bool {
	path = strings.TrimSuffix(path, "/")
	return path == "/api/v1/health" || path == "/api/v1/ready" || path == "/grpc.health.v1.Health/Check"
}

// knownMethod keeps a method that the caller made up out of span names.
func knownMethod(method string) (verb string, attr attribute.KeyValue) {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodOptions:
		return method, semconv.HTTPRequestMethodKey.String(method)
	default:
		return "HTTP", semconv.HTTPRequestMethodOther
	}
}
