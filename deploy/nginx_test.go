//go:build deploy

package deploy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/stack"
	"delibera/test/rig/testenv"
)

// behindNginx returns a client of a node through a server block that is written
// for port 80 in front of 127.0.0.1:8080.
func behindNginx(t *testing.T, node *apptest.Node, server string) *apptest.Client {
	t.Helper()
	addr := testenv.FreeAddr(t)
	for written, actual := range map[string]string{"listen 80;": "listen " + addr + ";", "http://127.0.0.1:8080;": node.URL + ";"} {
		require.Contains(t, server, written)
		server = strings.Replace(server, written, actual, 1)
	}
	stack.Nginx(t, t.TempDir(), server).AwaitOK("http://" + addr + "/api/v1/ready")
	return apptest.NewClient(t, "http://"+addr)
}

func TestALargePostAndItsStreamURLWorkThroughTheDocumentedNginx(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.ContextTokens, c.MaxRounds = 2_000_000, 1 })
	const last = "The last line of the input."
	text := strings.Repeat("A line of input.\n", 125_000) + last
	body := apptest.JSON(t, api.CreateDebate{DebateInput: api.DebateInput{Question: "Is it sound?", KnowledgeText: text}})
	require.Greater(t, len(body), 2<<20)

	client := behindNginx(t, node, testenv.ReadFile(t, "nginx.conf"))
	d := client.Create(body)
	require.Equal(t, client.URL+"/api/v1"+apptest.Path(d.DebateID)+"/stream", d.StreamURL)
	assert.Equal(t, []api.EventName{api.EventRound, api.EventCompleted}, apptest.Names(client.StreamAt(d.StreamURL).Rest()))
	assert.Equal(t, http.StatusOK, client.Get(d.ResultURL).Status)
	assert.True(t, strings.Contains(cluster.Model.Calls()[0].Text(), last), "the model did not get the whole input") //nolint:testifylint // Contains would print 2 MB

	// The refusal of a larger body is the API's own, and not a page of nginx's.
	client.Post("/debates/async", strings.Repeat(" ", api.MaxBodyBytes+1)).Problem(http.StatusRequestEntityTooLarge)
}

func TestAStreamIsLiveAndOutlastsSilenceThroughDefaultNginx(t *testing.T) {
	t.Parallel()
	// The one change from nginx's defaults shortens its minute, and so the test.
	const readTimeout = 20 * time.Second
	pause := apptest.PauseRound(2)
	_, node := apptest.Start(t, pause.Respond)
	client := behindNginx(t, node, fmt.Sprintf(
		"server { listen 80; location / { proxy_pass http://127.0.0.1:8080; proxy_read_timeout %s; } }", readTimeout))

	stream := client.Stream(client.Create(`{"question": "Tabs or spaces?"}`).DebateID)
	// The debate cannot end yet, so a buffered event would never come.
	require.Equal(t, api.EventRound, stream.Next().Name)

	time.Sleep(readTimeout + 2*time.Second) // the silence is what is tested
	pause.Resume()
	assert.Equal(t, []api.EventName{api.EventRound, api.EventCompleted}, apptest.Names(stream.Rest()))
}
