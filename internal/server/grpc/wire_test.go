package grpc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

func described[D protoreflect.Descriptor](t *testing.T, name string) D {
	t.Helper()
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName("delibera.v1." + name))
	require.NoError(t, err, name)
	return found.(D)
}

func typeOf(f protoreflect.FieldDescriptor) string {
	switch {
	case f.IsMap():
		return "map<" + typeOf(f.MapValue()) + ">"
	case f.Message() != nil:
		return string(f.Message().Name())
	case f.Enum() != nil:
		return string(f.Enum().Name())
	default:
		return f.Kind().String()
	}
}

// Clients built for the .NET server rely on these. "?" is optional, "*" repeated.
func TestTheWireFormatOfTheDotNETServerIsKept(t *testing.T) {
	for name, want := range map[string]string{
		"CreateDebateRequest":      "question string, options DebateOptions?, member_weights map<float>, input_data Struct?",
		"DebateOptions":            "temperature float?, max_rounds int32?",
		"GetDebateRequest":         "debate_id string",
		"CancelDebateRequest":      "debate_id string",
		"CancelDebateResponse":     "cancelled bool",
		"StreamDebateRequest":      "debate_id string",
		"ListDebatesRequest":       "page int32?, page_size int32?",
		"ListDebatesResponse":      "debates Debate*",
		"Debate":                   "debate_id string, status DebateStatus, created_at Timestamp, completed_at Timestamp?, label string?, cache_hit bool?, cache_key string?",
		"DebateEvent":              "started Debate, round Round, completed Debate, error DebateError",
		"DebateError":              "message string, status DebateStatus",
		"Round":                    "debate_id string, round_number int32, round_name string, description string, responses map<string>",
		"Scenario":                 "question string, name string, members Member*, temperature float?, input_data Struct?, metadata map<string>",
		"Member":                   "name string, model string, role string, weight float",
		"ValidateScenarioResponse": "is_valid bool, errors string*, warnings string*",
		"ListCorporaRequest":       "page int32?, page_size int32?",
		"ListCorporaResponse":      "corpora Corpus*, total int32",
		"ListDocumentsRequest":     "corpus_id string",
		"ListDocumentsResponse":    "documents Document*",
		"IndexDocumentRequest":     "corpus_id string, content bytes, file_name string",
		"IndexDocumentResponse":    "document Document",
		"Corpus":                   "id string, name string, provider CorpusProvider, created_at Timestamp, document_count int32",
		"Document":                 "id string, file_name string, size_bytes int64, indexed_at Timestamp, chunk_count int32, metadata map<string>",
	} {
		fields := described[protoreflect.MessageDescriptor](t, name).Fields()
		for i, declared := range strings.Split(want, ", ") {
			f := fields.ByNumber(protoreflect.FieldNumber(i + 1))
			require.NotNil(t, f, "%s has no field %d", name, i+1)
			got := fmt.Sprintf("%s %s", f.Name(), typeOf(f))
			if f.IsList() {
				got += "*"
			} else if f.HasOptionalKeyword() {
				got += "?"
			}
			assert.Equal(t, declared, got, "field %d of %s", i+1, name)
		}
	}

	for name, want := range map[string]string{
		"DebateService.CreateDebate":       "CreateDebateRequest Debate",
		"DebateService.GetDebate":          "GetDebateRequest Debate",
		"DebateService.ListDebates":        "ListDebatesRequest ListDebatesResponse",
		"DebateService.CancelDebate":       "CancelDebateRequest CancelDebateResponse",
		"DebateService.StreamDebate":       "StreamDebateRequest DebateEvent",
		"ScenarioService.RunScenario":      "Scenario Debate",
		"ScenarioService.ValidateScenario": "Scenario ValidateScenarioResponse",
		"CorpusService.ListCorpora":        "ListCorporaRequest ListCorporaResponse",
		"CorpusService.ListDocuments":      "ListDocumentsRequest ListDocumentsResponse",
		"CorpusService.IndexDocument":      "IndexDocumentRequest IndexDocumentResponse",
	} {
		method := described[protoreflect.MethodDescriptor](t, name)
		assert.Equal(t, want, fmt.Sprintf("%s %s", method.Input().Name(), method.Output().Name()))
	}

	for prefix, want := range map[string]string{
		"DEBATE_STATUS_":   "UNSPECIFIED PENDING RUNNING COMPLETED CANCELLED FAILED",
		"CORPUS_PROVIDER_": "UNSPECIFIED QDRANT PGVECTOR",
	} {
		for number, name := range strings.Fields(want) {
			assert.EqualValues(t, number, described[protoreflect.EnumValueDescriptor](t, prefix+name).Number(), name)
		}
	}
}
