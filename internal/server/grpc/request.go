package grpc

import (
	"encoding/json"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
)

// An asking is a request that puts a question to a council.
type asking interface {
	GetQuestion() string
	GetInputData() *structpb.Struct
	GetKnowledgeText() string
	GetCorpusIds() []string
}

func matterOf(req asking) (api.Matter, error) {
	input, err := jsonOf("inputData", req.GetInputData())
	return api.Matter{Question: req.GetQuestion(), InputData: input, KnowledgeText: req.GetKnowledgeText(), CorpusIDs: req.GetCorpusIds()}, err
}

// jsonOf avoids protojson, whose spacing varies between builds on purpose:
// these bytes decide whether a request is a repeat.
func jsonOf(field string, object *structpb.Struct) (json.RawMessage, error) {
	if object == nil {
		return nil, nil
	}
	data, err := run.Encode(object.AsMap())
	// The request itself is the first level.
	if 1+api.Depth(data) > api.MaxDepth {
		return nil, api.Invalid{field: {fmt.Sprintf("a request may nest at most %d levels deep", api.MaxDepth)}}
	}
	return data, err
}

func optionsOf(o *pb.DebateOptions) api.Options {
	if o == nil {
		return api.Options{}
	}
	models := map[string]api.ModelChoice{}
	for role, choice := range o.GetModels() {
		models[role] = api.ModelChoice{Provider: choice.GetProvider(), Model: choice.GetModel()}
	}
	options := api.Options{
		MaxRounds: optional(o.MaxRounds, whole), Temperature: optional(o.Temperature, decimal), TokenBudget: optional(o.TokenBudget, whole),
		Seed: o.Seed, EarlyStop: o.EarlyStop,
		VotingStrategy: o.GetVotingStrategy(), Approval: o.GetApproval(), CacheBehavior: o.GetCacheBehavior(),
	}
	if len(models) > 0 {
		options.Models = models
	}
	return options
}

type paging interface {
	GetPage() int32
	GetPageSize() int32
}

func pageOf(req paging) api.Page {
	return api.Page{Number: int(req.GetPage()), Size: int(req.GetPageSize())}
}

// decimal is the number that the caller wrote. A plain conversion would make 0.7
// into 0.699999988, which changes ties between weights, and cache keys.
func decimal(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64) // it reads all that it writes
	return wide
}

func whole(n int32) int { return int(n) }

func optional[From, To any](value *From, convert func(From) To) *To {
	if value == nil {
		return nil
	}
	return new(convert(*value))
}
