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

const dotnetEndpoint = "Delibera__Server__Telemetry__OtlpEndpoint"

// newExporter returns nil when tracing is off.
func newExporter(ctx context.Context, log *zap.Logger) (sdktrace.SpanExporter, error) {
	if lookup("OTEL_SDK_DISABLED").word() == "true" {
		return nil, nil
	}
	choice := lookup("OTEL_TRACES_EXPORTER")
	switch choice.word() {
	case "none":
		return nil, nil
	case "console":
		return stdouttrace.New(stdouttrace.WithWriter(os.Stdout))
	case "", "otlp":
	default:
		return nil, fmt.Errorf("%s is %q: use otlp, console or none", choice.name, choice.value)
	}

	standard := cmp.Or(lookup("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), lookup("OTEL_EXPORTER_OTLP_ENDPOINT"))
	endpoint := cmp.Or(standard, lookupAnyCase(dotnetEndpoint))
	if endpoint.value == "" {
		if choice.value != "" {
			log.Warn("tracing is off: OTEL_TRACES_EXPORTER=otlp needs OTEL_EXPORTER_OTLP_ENDPOINT")
		}
		return nil, nil
	}
	// The exporters would start all the same, and send nowhere. The value is
	// left out of the message because it may hold a password.
	u, err := url.Parse(endpoint.value)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an http or https URL, such as http://collector:4318", endpoint.name)
	}
	if endpoint != standard {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint.value))
	}

	// The exporters read the endpoint, headers and certificates for themselves.
	protocol := cmp.Or(lookup("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), lookup("OTEL_EXPORTER_OTLP_PROTOCOL"))
	switch protocol.word() {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("%s is %q: use http/protobuf or grpc", protocol.name, protocol.value)
	}
}

// A variable is the zero value when it is unset or blank.
type variable struct{ name, value string }

func (v variable) word() string { return strings.ToLower(v.value) }

func lookup(name string) variable {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return variable{name, value}
	}
	return variable{}
}

// lookupAnyCase matches a name as .NET does.
func lookupAnyCase(want string) (found variable) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.EqualFold(name, want) {
			found = cmp.Or(found, lookup(name))
		}
	}
	return found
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
