package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
)

// newExporter returns nil when tracing is off.
func newExporter(ctx context.Context, grpcFallback Variable, log *zap.Logger) (sdktrace.SpanExporter, error) {
	if lookup("OTEL_SDK_DISABLED").lower() == "true" {
		return nil, nil
	}
	choice := lookup("OTEL_TRACES_EXPORTER")
	switch choice.lower() {
	case "none":
		return nil, nil
	case "console":
		return stdouttrace.New(stdouttrace.WithWriter(os.Stdout))
	case "", "otlp":
	default:
		return nil, fmt.Errorf("%s is %q: use otlp, console or none", choice.Name, choice.Value)
	}

	standard := cmp.Or(lookup("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), lookup("OTEL_EXPORTER_OTLP_ENDPOINT"))
	endpoint := cmp.Or(standard, grpcFallback)
	if endpoint.Value == "" {
		if choice.Value != "" {
			log.Warn("tracing is off: OTEL_TRACES_EXPORTER=otlp needs OTEL_EXPORTER_OTLP_ENDPOINT")
		}
		return nil, nil
	}
	// With a bad URL the exporters would still start, and send nowhere. The value
	// is left out of the message because it may contain a password.
	u, err := url.Parse(endpoint.Value)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an http or https URL, such as http://collector:4318", endpoint.Name)
	}
	if endpoint != standard {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint.Value))
	}

	// The exporters read the endpoint, headers and certificates for themselves.
	protocol := cmp.Or(lookup("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), lookup("OTEL_EXPORTER_OTLP_PROTOCOL"))
	switch protocol.lower() {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("%s is %q: use http/protobuf or grpc", protocol.Name, protocol.Value)
	}
}

// A Variable is an environment variable. It is the zero value when it is unset or blank.
type Variable struct{ Name, Value string }

func (v Variable) lower() string { return strings.ToLower(v.Value) }

func lookup(name string) Variable {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return Variable{name, value}
	}
	return Variable{}
}

// A loggedExporter sends its failures to the service's log. If it returned
// them, the SDK would print them through its global handler.
type loggedExporter struct {
	sdktrace.SpanExporter
	log *zap.Logger
}

func (e loggedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		e.log.Warn("cannot export spans", zap.Int("spans", len(spans)), zap.Error(err))
	}
	return nil
}
