package main

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
)

//go:embed page
var pageFiles embed.FS

const (
	// stateLife is how long one state serves, however many pages ask. While none does, no census is taken.
	stateLife = 80 * time.Millisecond
	// stateTimeout leaves a paused process out of the picture.
	stateTimeout = time.Second
)

// A state is what the page draws.
type state struct {
	Map       game.Map       `json:"map"`
	Areas     []string       `json:"areas"` // the zones' names, row by row
	Zones     []fleet.Zone   `json:"zones"` // those that run
	Processes []processState `json:"processes"`
	Handovers uint64         `json:"handovers"`
	Trades    uint64         `json:"trades"`
	PauseP99  int64          `json:"pauseP99"`
	Waiting   int            `json:"waiting"` // bots that have no trader
}

type processState struct {
	ID      int      `json:"id"`
	Zones   []string `json:"zones"`
	Players int      `json:"players"`
	Ghosts  int      `json:"ghosts"`
}

type stateHandler struct {
	fleet *fleet.Fleet
	crowd *bot.Crowd

	mu      sync.Mutex
	latest  []byte
	expires time.Time
}

func newPage(f *fleet.Fleet, crowd *bot.Crowd) http.Handler {
	files, _ := fs.Sub(pageFiles, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /state", &stateHandler{fleet: f, crowd: crowd})
	return mux
}

func (h *stateHandler) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(h.current()) // a page that has gone needs no state
}

func (h *stateHandler) current() []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().After(h.expires) {
		h.latest, _ = json.Marshal(h.take()) // every position is finite
		h.expires = time.Now().Add(stateLife)
	}
	return h.latest
}

func (h *stateHandler) take() state {
	ctx, cancel := context.WithTimeout(context.Background(), stateTimeout)
	defer cancel()
	tally, totals := h.crowd.Tally(), h.fleet.Totals()
	s := state{
		Map: h.fleet.Map(), Zones: h.fleet.Census(ctx, false), Waiting: h.crowd.Waiting(time.Time{}),
		Handovers: tally.Crossings + totals.ObjectHandovers, Trades: totals.Trades, PauseP99: tally.Pauses.Percentile(99).Milliseconds(),
	}
	for _, area := range s.Map.Zones() {
		s.Areas = append(s.Areas, area.Name)
	}
	for _, p := range h.fleet.Processes() {
		stats := p.Status().Stats
		s.Processes = append(s.Processes, processState{p.ID(), stats.Zones, stats.Players, stats.Ghosts})
	}
	return s
}
