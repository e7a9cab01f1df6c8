//go:build browser

package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

// dropReadmes drops a file called README.md for each title, all at once.
func (b *tab) dropReadmes(titles ...string) {
	b.t.Helper()
	b.see(".drop", "")
	b.eval(`{
		const dataTransfer = new DataTransfer();
		for (const title of ` + apptest.JSON(b.t, titles) + `) dataTransfer.items.add(new File(["# " + title + "\n\nText."], "README.md"));
		document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
	}`)
}

func askBeforeReplacing(t *testing.T, browser *chromium) {
	_, node := apptest.Start(t, debatetest.Agree)
	path := "/corpora/" + string(apptest.As[api.Corpus](node.Post("/corpora", `{"name": "Projects"}`), http.StatusCreated).ID)
	stored := func() map[string]string {
		titles := map[string]string{}
		for _, d := range apptest.As[[]api.Document](node.Get(path+"/documents"), http.StatusOK) {
			titles[d.Source] = d.Title
		}
		return titles
	}
	b := browser.open(t, node.URL, path)

	b.dropReadmes("Billing", "Search", "Mail")
	b.see("dialog", "Billing")
	b.look("replace")
	assert.Equal(t, map[string]string{"README.md": "Billing"}, stored())
	b.click("dialog button", "Keep both")
	b.see(".attachment", "README (2).md")
	b.see("dialog", "README (3).md")
	b.press("Escape")
	b.see(".note", "README.md was not added.")
	assert.Equal(t, map[string]string{"README.md": "Billing", "README (2).md": "Search"}, stored())

	b.dropReadmes("Payments")
	b.click("dialog button", "Replace")
	b.see(".note", "README.md replaced Billing.")
	assert.Equal(t, map[string]string{"README.md": "Payments", "README (2).md": "Search"}, stored())

	// Somebody else takes the offered name while the question is open.
	b.dropReadmes("Ledger")
	b.see("dialog", "README (3).md")
	apptest.As[api.Document](node.Post(path+"/documents", `{"source": "README (3).md", "content": "# Theirs"}`), http.StatusCreated)
	b.click("dialog button", "Keep both")
	b.see("dialog", "Theirs")
	b.click("dialog button", "Skip")
	b.see(".note", "README.md was not added.")
	assert.Equal(t, "Theirs", stored()["README (3).md"])
}
