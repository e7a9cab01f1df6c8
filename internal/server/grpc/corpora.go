package grpc

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"delibera/internal/corpus"
	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
)

func (s *server) ListCorpora(ctx context.Context, req *pb.ListCorporaRequest) (*pb.ListCorporaResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	all, err := corpora.List(ctx, tenantOf(ctx))
	if err != nil {
		return nil, err
	}
	shown, err := cut(all, pageOf(req))
	if err != nil {
		return nil, err
	}
	messages, err := each(shown, corpusOf)
	return &pb.ListCorporaResponse{Corpora: messages, Total: int32(len(all))}, err
}

// cut returns a page of the corpora, or all of them if no page was asked for.
func cut(all []corpus.Corpus, page api.Page) ([]corpus.Corpus, error) {
	if page == (api.Page{}) {
		return all, nil
	}
	faults := api.Invalid{}
	number, size := cmp.Or(page.Number, 1), cmp.Or(page.Size, api.DefaultPageSize)
	if number < 1 {
		faults.Addf("page", "pages are numbered from 1")
	}
	if size < 1 || size > api.MaxPageSize {
		faults.Addf("pageSize", "a page holds 1 to %d items", api.MaxPageSize)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return all[min((number-1)*size, len(all)):min(number*size, len(all))], nil
}

func (s *server) CreateCorpus(ctx context.Context, req *pb.CreateCorpusRequest) (*pb.Corpus, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	made, err := corpora.Create(ctx, tenantOf(ctx), api.CreateCorpus{Name: req.GetName(), Description: req.GetDescription()})
	if err != nil {
		return nil, err
	}
	return corpusOf(made)
}

func (s *server) GetCorpus(ctx context.Context, req *pb.GetCorpusRequest) (*pb.Corpus, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	found, err := corpora.Get(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()))
	if err != nil {
		return nil, err
	}
	return corpusOf(found)
}

func (s *server) DeleteCorpus(ctx context.Context, req *pb.DeleteCorpusRequest) (*pb.DeleteCorpusResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	return &pb.DeleteCorpusResponse{}, corpora.Delete(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()))
}

func (s *server) SearchCorpus(ctx context.Context, req *pb.SearchCorpusRequest) (*pb.SearchCorpusResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	search := api.Search{Query: req.GetQuery(), TopK: optional(req.TopK, whole)}
	found, err := corpora.Search(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()), search)
	if err != nil {
		return nil, err
	}
	hits, err := each(found, func(hit corpus.Hit) (*pb.Hit, error) { return fill(&pb.Hit{}, hit) })
	return &pb.SearchCorpusResponse{Hits: hits}, err
}

func (s *server) ListDocuments(ctx context.Context, req *pb.ListDocumentsRequest) (*pb.ListDocumentsResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	found, err := corpora.Documents(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()))
	if err != nil {
		return nil, err
	}
	documents, err := each(found, documentOf)
	return &pb.ListDocumentsResponse{Documents: documents}, err
}

func (s *server) IndexDocument(ctx context.Context, req *pb.IndexDocumentRequest) (*pb.IndexDocumentResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	metadata, err := jsonOf("metadata", req.GetMetadata())
	if err != nil {
		return nil, err
	}
	added, err := corpora.Add(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()), api.AddDocument{
		Title: req.GetTitle(), Metadata: metadata,
		File: &api.File{Name: req.GetFileName(), ContentType: req.GetContentType(), Data: req.GetContent()},
	})
	if err != nil {
		return nil, err
	}
	document, err := documentOf(added.Document)
	return &pb.IndexDocumentResponse{Document: document, Warnings: added.Warnings}, err
}

func (s *server) DeleteDocument(ctx context.Context, req *pb.DeleteDocumentRequest) (*pb.DeleteDocumentResponse, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return nil, err
	}
	err = corpora.DeleteDocument(ctx, tenantOf(ctx), corpus.ID(req.GetCorpusId()), corpus.DocumentID(req.GetDocumentId()))
	return &pb.DeleteDocumentResponse{}, err
}

func corpusOf(c corpus.Corpus) (*pb.Corpus, error) {
	message, err := fill(&pb.Corpus{}, c)
	message.Id = string(c.ID)
	message.Provider = pb.CorpusProvider(pb.CorpusProvider_value["CORPUS_PROVIDER_"+strings.ToUpper(c.Store)])
	return message, err
}

func documentOf(d corpus.Document) (*pb.Document, error) {
	metadata := flatten(d.Metadata)
	d.Metadata = nil
	message, err := fill(&pb.Document{}, d)
	message.Id, message.FileName, message.ChunkCount, message.Metadata = string(d.ID), d.Source, int32(d.Chunks), metadata
	return message, err
}

// flatten gives an object's strings as they are, and its other values as JSON.
func flatten(object json.RawMessage) map[string]string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // it was checked when it was stored, or is empty
	flat := map[string]string{}
	for key, value := range members {
		text := strings.ToValidUTF8(string(value), "\uFFFD")
		_ = json.Unmarshal(value, &text) // which changes it only for a string
		flat[key] = text
	}
	return flat
}
