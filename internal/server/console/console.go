// Package console serves the web console: static files that are a client of the
// public API, and so need no key themselves. It imports nothing of this module.
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// Path is where the console is served.
const Path = "/ui/"

// policy lets a page load only its own files and call only its own server.
// Trusted Types, with no policy allowed, turn any assignment of HTML into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var static embed.FS

// Mounts returns the console's handlers by path.
func Mounts() map[string]http.Handler {
	enter, files := readOnly(redirect), readOnly(serveFile)
	return map[string]http.Handler{"/": enter, strings.TrimSuffix(Path, "/"): enter, Path: files, Path + "*": files}
}

func readOnly(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "this is the web console; the API is under /api/v1", http.StatusMethodNotAllowed)
			return
		}
		next(w, r)
	}
}

// redirect uses a relative URL, so that it works behind a proxy that strips a prefix.
func redirect(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "."+Path)
	w.WriteHeader(http.StatusFound)
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, Path), "index.html")
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Content-Type", contentType(name))
	// The browser revalidates every file, so that an upgrade never mixes old and new modules.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// contentType does not use the host's MIME table, which may call a JavaScript module plain text.
func contentType(name string) string {
	return cmp.Or(map[string]string{
		".html":  "text/html; charset=utf-8",
		".js":    "text/javascript; charset=utf-8",
		".css":   "text/css; charset=utf-8",
		".svg":   "image/svg+xml",
		".woff2": "font/woff2",
	}[path.Ext(name)], "text/plain; charset=utf-8")
}
