package cluster_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/inspector"
)

func TestTheInspectorShowsANodesZonesAndTheirGhosts(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.MaxZones = 2 }
		w.start(1)
		node := w.nodes[0]
		mux := http.NewServeMux()
		mux.Handle("/debug/kagami/", inspector.NewMulti(node.Servers()))
		assert.ElementsMatch(t, []string{"zone/" + west, "zone/" + east}, slices.Collect(maps.Keys(maps.Collect(node.Servers()))))

		player := w.login("ada", node).hero().NetID()
		w.play(time.Second)
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, fmt.Sprintf("/debug/kagami/snapshot?server=zone/%s&object=%d", east, player), nil))
		var shot struct {
			Ghosts int
			Map    struct {
				Dots  []struct{ Ghost bool }
				Zones []struct {
					Name string
					Own  bool
				}
			}
			Object struct {
				Ghost struct {
					Zone         string
					OwningPlayer identity.NetID
				}
			}
		}
		require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &shot), answer.Body.String())
		assert.Equal(t, fmt.Sprintf("{1 {[{true}] [{%s false} {%s true}]} {{%[1]s %[3]d}}}", west, east, player), fmt.Sprint(shot))

		w.stop(node)
		assert.Empty(t, maps.Collect(node.Servers()))
	})
}
