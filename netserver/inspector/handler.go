package inspector

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"path"
	"time"
	"weak"

	"github.com/kagami/kagami/netserver"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var page embed.FS

const (
	// maxRequests is how many snapshots may be awaited or on their way out at once.
	maxRequests = 8
	// tickTimeout is how long a request waits for the server. The slowest tick rate is 1.
	tickTimeout = 3 * time.Second
	// writeTimeout keeps a reader that has stalled from holding its place.
	writeTimeout = 10 * time.Second

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// New returns the inspector of srv, to be mounted under any path that ends in a slash.
// Any goroutine may call it. What the handler serves below that path is for its own page,
// and may change between versions.
func New(srv *netserver.Server) http.Handler {
	return NewMulti(func(yield func(string, *netserver.Server) bool) { yield("", srv) })
}

// NewMulti is [New] for several servers, which the page lets one choose from by name. It loops over
// servers for each request, on that request's goroutine, so they may come and go. Give it the Servers
// of a rooms.Server or a cluster.Node, or maps.All of a map that no longer changes.
func NewMulti(servers iter.Seq2[string, *netserver.Server]) http.Handler {
	return &handler{
		servers:  serverSet{all: servers, visitors: map[weak.Pointer[netserver.Server]]*visitor{}},
		requests: make(chan struct{}, maxRequests),
	}
}

type handler struct {
	servers  serverSet
	requests chan struct{}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "the inspector is read-only: use GET", http.StatusMethodNotAllowed)
		return
	}
	// The page's links are all relative and flat, so the last element is the whole route.
	switch _, name := path.Split(r.URL.Path); name {
	case "":
		http.ServeFileFS(w, r, page, "page/inspector.html")
	case "snapshot":
		h.serveSnapshot(w, r)
	case "servers":
		serveJSON(w, h.servers.list(r.URL.Query().Get("find")))
	default:
		if _, err := fs.Stat(page, "page/"+name); err != nil {
			http.Error(w, "not found: the inspector is at a path that ends in a slash", http.StatusNotFound)
			return
		}
		http.ServeFileFS(w, r, page, "page/"+name)
	}
}

func (h *handler) serveSnapshot(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuery(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	srv := h.servers.find(q.server)
	if srv == nil {
		http.Error(w, fmt.Sprintf("no server named %q runs here now", label(q.server)), http.StatusGone)
		return
	}
	select {
	case h.requests <- struct{}{}:
		defer func() { <-h.requests }()
	default:
		http.Error(w, "too many people are looking at once", http.StatusTooManyRequests)
		return
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), tickTimeout, errNotTicking)
	defer cancel()
	shot, err := h.servers.visitorOf(srv).visit(ctx, srv, q)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	serveJSON(w, shot)
}

func serveJSON[T any](w http.ResponseWriter, answer T) {
	w.Header().Set("Content-Type", "application/json")
	// A writer without deadlines still works, and a failed write leaves nobody to tell.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	_ = json.NewEncoder(w).Encode(answer)
}
