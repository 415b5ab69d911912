package inspector_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
)

// A spy is a manager whose String, which only the inspector calls, runs once for each snapshot.
type spy struct{ onSnapshot func() }

func (*spy) Sees(_, _ *identity.Identity) bool { return true }

func (s *spy) String() string {
	s.onSnapshot()
	return "spy"
}

func TestThePageAndAllItLinksToAreServedUnderAnyPath(t *testing.T) {
	links := regexp.MustCompile(`(?:src=|href=|from )"([^"]+)"`)
	withRig(t, nil, func(t *testing.T, r *rig) {
		for _, mount := range []string{"/", "/debug/kagami/", "/snapshot/"} {
			mux := http.NewServeMux()
			mux.Handle(mount, r.handler)
			fetched := map[string]bool{}
			var fetch func(name string)
			fetch = func(name string) {
				fetched[name] = true
				response := serve(mux, http.MethodGet, mount+name)
				require.Equal(t, http.StatusOK, response.Code, mount+name)
				assert.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'")
				assert.NotRegexp(t, "innerHTML|outerHTML|insertAdjacentHTML", response.Body.String())
				for _, link := range links.FindAllStringSubmatch(response.Body.String(), -1) {
					if name := regexp.MustCompile(`^\./`).ReplaceAllString(link[1], ""); !fetched[name] {
						require.NotContains(t, name, "/", "a link must stay beside the page")
						fetch(name)
					}
				}
			}
			fetch("")
			assert.Contains(t, fetched, "dom.js")
		}
	})
}

func TestBadRequestsAreToldTheCause(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			method, target string
			status         int
			cause          string
		}{
			{http.MethodPost, "/snapshot", http.StatusMethodNotAllowed, "read-only"},
			{http.MethodDelete, "/", http.StatusMethodNotAllowed, "read-only"},
			{http.MethodGet, "/debug/kagami", http.StatusNotFound, "ends in a slash"},
			{http.MethodGet, "/snapshot?conn=-1", http.StatusBadRequest, "conn must be a whole number"},
			{http.MethodGet, "/snapshot?left=NaN", http.StatusBadRequest, "left must be a number"},
			{http.MethodGet, "/snapshot?top=1e300", http.StatusBadRequest, "top must be a number"},
			{http.MethodGet, "/snapshot?order=name", http.StatusBadRequest, "order must be one of [backlog id"},
			{http.MethodGet, "/snapshot?row=x", http.StatusBadRequest, "row must be a whole number"},
			{http.MethodGet, "/snapshot?" + strings.Repeat("row=1&", 51), http.StatusBadRequest, "50 times at most"},
			{http.MethodGet, "/snapshot?server=cave", http.StatusGone, `no server named "cave"`},
			{http.MethodGet, "/snapshot?left=2&right=1", http.StatusBadRequest, "must not exceed"},
		} {
			response := serve(r.handler, c.method, c.target)
			assert.Equal(t, c.status, response.Code, c.target)
			assert.Contains(t, response.Body.String(), c.cause)
		}
	})
}

func TestAClosedServerIsReportedAtOnce(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		waiting, start := r.request(""), time.Now()
		r.Close()
		assert.Equal(t, http.StatusOK, (<-waiting).Code)
		for range 2 {
			response := <-r.request("")
			assert.Equal(t, http.StatusServiceUnavailable, response.Code)
			assert.Contains(t, response.Body.String(), "closed")
		}
		assert.Zero(t, time.Since(start))
	})
}

func TestAServerThatStopsTickingIsReportedAndDoesNoStaleWork(t *testing.T) {
	snapshots := 0
	withRig(t, &spy{func() { snapshots++ }}, func(t *testing.T, r *rig) {
		for range 20 {
			response := <-r.request("")
			assert.Equal(t, http.StatusServiceUnavailable, response.Code)
			assert.Contains(t, response.Body.String(), "not ticking")
		}
		r.Step(5)
		assert.Zero(t, snapshots)
		r.look("")
		r.Step(5)
		assert.Equal(t, 1, snapshots)
	})
}

func TestViewersTakeATickEachAndTooManyAreTurnedAway(t *testing.T) {
	snapshots := 0
	withRig(t, &spy{func() { snapshots++ }}, func(t *testing.T, r *rig) {
		var waiting []<-chan *httptest.ResponseRecorder
		for range 8 {
			waiting = append(waiting, r.request(""))
		}
		assert.Equal(t, http.StatusTooManyRequests, (<-r.request("")).Code)
		for i := range waiting {
			r.Step(1)
			synctest.Wait()
			assert.Equal(t, i+1, snapshots)
		}
		for _, answer := range waiting {
			assert.Equal(t, http.StatusOK, (<-answer).Code)
		}
	})
}

func TestASlowSnapshotEarnsTheServerARest(t *testing.T) {
	const cost = 10 * time.Millisecond
	snapshots := 0
	withRig(t, &spy{func() { snapshots++; time.Sleep(cost) }}, func(t *testing.T, r *rig) {
		r.look("")
		answer := r.request("")
		time.Sleep(18 * cost)
		r.Step(1)
		assert.Equal(t, 1, snapshots)
		time.Sleep(2 * cost)
		r.Step(1)
		assert.Equal(t, http.StatusOK, (<-answer).Code)
	})
}

func TestAPanicInASnapshotSparesTheGame(t *testing.T) {
	manager := &spy{func() { panic("no name") }}
	withRig(t, manager, func(t *testing.T, r *rig) {
		answer := r.request("")
		r.Step(1)
		assert.Contains(t, (<-answer).Body.String(), "panicked: no name")
		manager.onSnapshot = func() {}
		assert.Equal(t, 1, r.look("").Stats.Objects)
	})
}
