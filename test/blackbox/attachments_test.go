package blackbox_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/doctest"
	"delibera/test/rig/llmtest"
)

func attaching(t *testing.T, files ...api.Attachment) string {
	return apptest.JSON(t, api.CreateDebate{TemplateID: "legal-contract-review", DebateInput: api.DebateInput{Question: "May we sign?", Attachments: files}})
}

func TestALongContractIsReadWholeAndAFindingGivesItsPage(t *testing.T) {
	t.Parallel()
	const trap = "The buyer's liability has no limit."
	var pages []string
	for page := range 30 {
		var lines []string
		for i := range 20 {
			lines = append(lines, fmt.Sprintf("Clause %d. The supplier keeps a record.", page*20+i+1))
		}
		pages = append(pages, doctest.Lines(lines...))
	}
	pages[26] += "BT /Latin 10 Tf 50 100 Td (" + trap + ") Tj ET"
	cluster, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Findings = []debatetest.Finding{{Severity: council.Blocker, Description: "No cap.", Quote: trap}}
		return reply.Response()
	}))

	d := apptest.As[api.Debate](node.Post("/debates", attaching(t,
		api.Attachment{Name: "annex.docx", Data: doctest.Word(doctest.Paragraph("", "The annex lists the prices."), nil)},
		api.Attachment{Name: "contract.pdf", Data: doctest.Pages(pages...)},
		api.Attachment{Name: "mail.txt", Data: []byte("Geb\xfchr"), Charset: "windows-1252"},
	)), http.StatusCreated)

	var seen strings.Builder
	for _, call := range cluster.Model.Calls() {
		seen.WriteString(call.Text())
	}
	for i := range 600 {
		require.Contains(t, seen.String(), fmt.Sprintf("Clause %d.", i+1))
	}
	assert.Contains(t, seen.String(), "The annex lists the prices.")
	assert.Contains(t, seen.String(), "Gebühr")
	assert.True(t, d.Verdict.Coverage.Complete)
	finding := d.Verdict.Findings[0]
	assert.True(t, finding.Verified)
	assert.Equal(t, "contract.pdf", finding.Location.Path)
	assert.Equal(t, 27, finding.Location.Page)
}

func TestAScannedPageKeepsACouncilFromApproving(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	ask := func(pages ...string) api.Debate {
		return apptest.As[api.Debate](node.Post("/debates", attaching(t, api.Attachment{Name: "contract.pdf", Data: doctest.Pages(pages...)})), http.StatusCreated)
	}
	terms := doctest.Lines("The fee is 900 euros.")
	require.Equal(t, council.Approving, ask(terms).Verdict.Disposition)

	for page, d := range map[string]api.Debate{"page 2": ask(terms, doctest.Scan), "page 1": ask(doctest.Scan)} {
		assert.Equal(t, council.Holding, d.Verdict.Disposition)
		assert.False(t, d.Verdict.Coverage.Complete)
		require.Len(t, d.Verdict.Coverage.Unread, 1)
		assert.Equal(t, "contract.pdf", d.Verdict.Coverage.Unread[0].Path)
		assert.Contains(t, d.Verdict.Coverage.Unread[0].Reason, page)
		assert.Contains(t, strings.Join(d.Warnings, "\n"), "contract.pdf: not read: "+page)
	}
}

func TestAnAttachmentThatCannotBeReadIsNamedAndCostsNothing(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	good := api.Attachment{Name: "a.txt", Data: []byte("Terms.")}
	for _, c := range []struct {
		file        api.Attachment
		field, want string
	}{
		{api.Attachment{Name: "b.pdf", Data: []byte("<html>Sign in")}, "", "not a PDF"},
		{api.Attachment{Name: "b.txt", Data: []byte("caf\xe9")}, "", "charset"},
		{api.Attachment{Name: "b.txt", Data: good.Data, Charset: "klingon"}, "", "no known encoding"},
		{api.Attachment{Name: "b.txt", Data: []byte(" \n")}, "", "no text"},
		{api.Attachment{Name: "b.txt"}, "", "data is empty"},
		{good, ".name", "another part"},
		{api.Attachment{Name: "knowledgeText", Data: good.Data}, ".name", "another part"},
		{api.Attachment{Name: "a\nb", Data: good.Data}, ".name", "one line"},
	} {
		faults := node.Post("/debates", attaching(t, good, c.file)).Problem(http.StatusBadRequest).Errors
		assert.Contains(t, strings.Join(faults["attachments[1]"+c.field], ""), c.want, faults)
	}
	faults := node.Post("/debates", `{"question": "Why?", "attachments": [{"name": "a.txt", "data": "The terms."}]}`).Problem(http.StatusBadRequest).Errors
	assert.Contains(t, faults["attachments.data"][0], "base64")

	long := doctest.Word(doctest.Paragraph("", strings.Repeat("word ", 1<<20)), nil)
	node.Post("/debates", attaching(t, api.Attachment{Name: "a.docx", Data: long}, api.Attachment{Name: "b.docx", Data: long})).Problem(http.StatusRequestEntityTooLarge)
	assert.Empty(t, cluster.Model.Calls())
}

func TestABodyAndAnUploadAreReadInTheCharsetThatTheyDeclare(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	const body = "{\"question\": \"Geb\xfchr?\"}"
	assert.Contains(t, node.Post("/debates", body).Problem(http.StatusBadRequest).Errors["body"][0], "charset")
	apptest.As[api.Debate](node.With("Content-Type", "application/json; charset=ISO-8859-1").Post("/debates", body), http.StatusCreated)
	assert.Contains(t, cluster.Model.Calls()[0].Text(), "Gebühr?")

	s := newCorpusClient(t, node.Client, "Notes")
	const field = "--b\r\nContent-Disposition: form-data; name="
	for query, form := range map[string]string{
		"":                field + "file; filename=a.txt\r\nContent-Type: text/plain; charset=windows-1252\r\n\r\nGeb\xfchr\r\n",
		"?":               field + "file; filename=b.txt\r\n\r\nGeb\xfchr\r\n" + field + "charset\r\n\r\nwindows-1252\r\n",
		"?charset=latin1": field + "file; filename=c.txt\r\n\r\nGeb\xfchr\r\n",
	} {
		apptest.As[api.Document](s.With("Content-Type", "multipart/form-data; boundary=b").Post(s.path+"/documents"+query, form+"--b--\r\n"), http.StatusCreated)
	}
	assert.Len(t, s.search("Gebühr"), 3)
}

func TestAttachmentsAreReadOverGRPCAndMCPAndInAScenario(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	file := func(text string) []api.Attachment {
		return []api.Attachment{{Name: "contract.pdf", Data: doctest.Pages(doctest.Lines(text))}}
	}
	wasRead := func(text string) bool {
		return slices.ContainsFunc(cluster.Model.Calls(), func(call llmtest.Call) bool { return strings.Contains(call.Text(), text) })
	}

	s := newStub(t, node)
	_, err := s.RunScenario(s.ctx, &pb.Scenario{
		Question: "May we sign?", Members: []*pb.Member{{Name: "Buyer"}, {Name: "Lawyer"}},
		Attachments: []*pb.Attachment{{Name: "contract.pdf", Data: file("Sent over gRPC.")[0].Data}},
	})
	require.NoError(t, err)
	assert.True(t, wasRead("Sent over gRPC."))

	newAgent(t, node).call("run_debate_template",
		`{"templateId": "general", "question": "May we sign?", "attachments": `+apptest.JSON(t, file("Sent over MCP."))+`}`).debate()
	assert.True(t, wasRead("Sent over MCP."))
}
