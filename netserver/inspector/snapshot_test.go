package inspector_test

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

func TestTheMapShowsOneAreaOfOneSceneAndWhatAConnectionSees(t *testing.T) {
	withRig(t, interest.All(interest.Scene(), interest.SpatialHash(10)), func(t *testing.T, r *rig) {
		near, far := r.spawnAt(5, -5), r.spawnAt(40, 0)
		r.spawnAt(500, 7)
		r.spawnAt(1, 1).SetScene("cave")
		r.Step(1)
		chart := r.look("left=-50&right=50&bottom=-50&top=50&conn=%d", r.client.Conn.ID()).Map
		seen := map[identity.NetID]bool{}
		for _, dot := range chart.Dots {
			seen[dot.ID] = dot.Every > 0
		}
		assert.Equal(t, map[identity.NetID]bool{r.player.NetID(): true, near.NetID(): true, far.NetID(): false}, seen)
		assert.Equal(t, map[string]int{"": 4, "cave": 1}, chart.Scenes)
		assert.Equal(t, "{0 -5 500 7}", fmt.Sprint(*chart.Extent))
		assert.Equal(t, 2, r.lookAt(near).Conn.Seen)
		assert.Equal(t, "{10 false}", fmt.Sprint(*chart.Cells))
		assert.Len(t, r.look("scene=cave").Map.Dots, 1)
	})
}

func TestTheMapFollowsTheGroundPlane(t *testing.T) {
	for plane, second := range map[identity.Plane]float64{identity.XY: 2, identity.XZ: 3} {
		withConfiguredRig(t, netserver.Config{Plane: plane}, func(t *testing.T, r *rig) {
			require.NoError(t, r.player.SetPosition(identity.Vec3{X: 1, Y: 2, Z: 3}))
			assert.Equal(t, second, r.look("").Map.Dots[0].Y)
		})
	}
}

func TestACrowdedMapIsCountedInBins(t *testing.T) {
	withRig(t, interest.Distance(10), func(t *testing.T, r *rig) {
		for range 4000 {
			r.spawnAt(100, 50)
		}
		r.Step(1)
		chart := r.look("left=0&right=100&bottom=0&top=50&conn=%d", r.client.Conn.ID()).Map
		assert.Empty(t, chart.Dots)
		bins := chart.Density
		assert.Equal(t, 1.0, bins.Side)
		assert.EqualValues(t, 4000, bins.All[50*bins.Columns+100])
		assert.EqualValues(t, 0, bins.Seen[50*bins.Columns+100])
		assert.EqualValues(t, 1, bins.Seen[0])

		assert.Equal(t, 4000, r.look("left=100&right=100&bottom=50&top=50").Map.InArea)
		assert.Equal(t, 4001, r.look("left=-1e11&right=1e11&bottom=-1e11&top=1e11").Map.InArea)
	})
}

func TestScenesAreBoundedInNumberAndLengthYetEachCanBeOpened(t *testing.T) {
	withRig(t, interest.Scene(), func(t *testing.T, r *rig) {
		var last *unit
		for i := range 500 {
			last = r.spawnAt(0, 0)
			last.SetScene(fmt.Sprint(i, "\xff", strings.Repeat("é", 5000)))
		}
		shot := r.lookAt(last)
		assert.Len(t, shot.Map.Scenes, 200)
		assert.True(t, shot.Map.MoreScenes)
		dots := r.look("scene=%s", url.QueryEscape(shot.Object.Scene)).Map.Dots
		require.Len(t, dots, 1)
		assert.Equal(t, last.NetID(), dots[0].ID)
	})
}

func TestConnectionsAndObserversComeInPages(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		for range 60 {
			r.Join()
		}
		r.client.Conn.Kick(0, "") // the last connection takes its place in the server's list
		rock := r.spawnAt(0, 0)
		r.Step(1)
		shot := r.lookAt(rock)
		assert.Nil(t, shot.Conn)
		assert.Equal(t, 60, shot.Object.ObserverCount)
		assert.Len(t, shot.Object.Observers, 50)
		require.Len(t, shot.Conns.Rows, 50)
		assert.EqualValues(t, 2, shot.Conns.Rows[0].ID)
		assert.EqualValues(t, 51, shot.Conns.Rows[49].ID)
		assert.True(t, shot.Conns.More)
		rest := r.look("from=52").Conns
		assert.Len(t, rest.Rows, 10)
		assert.False(t, rest.More)
	})
}

func TestAnObjectShowsItsFieldsPrivateOnesToo(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		c := &chest{}
		c.Note.Set("<b>mine</b>\n")
		c.Weight.Set(math.NaN())
		c.Coins.Append(1, 2)
		c.Prices.Set("axe", float32(math.Inf(1)))
		c.Keys.Add(7)
		require.NoError(t, r.Spawn(c))
		var got []string
		for _, f := range r.lookAt(c).Object.Fields {
			got = append(got, fmt.Sprintf("%s/%s/%v %s%v", f.Name, f.Audience, f.OwnerWrites, f.Value, f.Items))
		}
		assert.Equal(t, []string{
			`Note//true "<b>mine</b>\n"[]`, "Weight/team/false NaN[]", "Anything//false nil[]",
			"Coins/owner/false [1 2]", `Prices//false ["axe": +Inf]`, "Keys//false [7]",
		}, got)

		require.NoError(t, r.Destroy(c))
		assert.Nil(t, r.lookAt(c).Object)
	})
}

func TestHugeFieldsAreCutShort(t *testing.T) {
	withRig(t, interest.Any(), func(t *testing.T, r *rig) {
		c := &chest{}
		c.Note.Set(strings.Repeat("x", 2<<20))
		for i := range int32(20_000) {
			c.Coins.Append(i)
			c.Keys.Add(i)
		}
		require.NoError(t, r.Spawn(c))
		fields := r.lookAt(c).Object.Fields
		assert.Len(t, fields[0].Value.String(), 500)
		for _, f := range []int{3, 5} {
			assert.Equal(t, 20_000, fields[f].Len)
			assert.Len(t, fields[f].Items, 50)
		}
	})
}

func TestAnyValueCanBeShown(t *testing.T) {
	type item struct {
		Name   string
		Next   *item
		secret int
	}
	loop := map[string]any{}
	loop["a"], loop["b"] = loop, loop
	withRig(t, nil, func(t *testing.T, r *rig) {
		c := &chest{}
		require.NoError(t, r.Spawn(c))
		for want, value := range map[string]any{
			`{Name: "axe", Next: nil}`:   &item{Name: "axe", secret: 1},
			`{"a": true, "b": [1, NaN]}`: map[string]any{"b": []any{uint8(1), math.NaN()}, "a": true},
			"2020-01-02T03:04:05Z":       time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC),
			"1.5s":                       1500 * time.Millisecond,
			"(chan int)":                 make(chan int),
			`{"a": {"a": {"a": `:         loop,
		} {
			c.Anything.Set(value)
			got := r.lookAt(c).Object.Fields[2].Value.String()
			assert.True(t, strings.HasPrefix(got, want), "got %s, want %s", got, want)
		}
	})
}

func TestHexagonsAreFoundInsideOtherStrategies(t *testing.T) {
	withRig(t, interest.All(interest.Scene(), interest.Named("near", interest.HexGrid(7, interest.Margin(1)))), func(t *testing.T, r *rig) {
		assert.Equal(t, "{7 true}", fmt.Sprint(*r.look("").Map.Cells))
	})
}

func TestARefNamesItsObjectWhereverItStands(t *testing.T) {
	type loot struct{ From identity.Ref[*unit] }
	withRig(t, nil, func(t *testing.T, r *rig) {
		c, gone := &chest{}, r.spawnAt(0, 0)
		require.NoError(t, errors.Join(r.Spawn(c), r.Destroy(gone)))
		player := identity.RefTo(r.player)
		show := func(value any) (text string) {
			c.Anything.Set(value)
			for _, piece := range r.lookAt(c).Object.Fields[2].Value {
				if text += piece.Text; piece.Ref != 0 {
					text += fmt.Sprintf("<%d>", piece.Ref)
				}
			}
			return text
		}
		assert.Equal(t, "unit #1<1>", show(player))
		assert.Equal(t, "[{From: none}, {From: #2 (not spawned here)}]", show([]loot{{}, {identity.RefTo(gone)}}))
		assert.Equal(t, "{chest #3<3>: {From: unit #1<1>}}", show(map[identity.NetID]loot{c.NetID(): {player}}))
		assert.Equal(t, "1", show(uint64(1)))
		long := show(slices.Repeat([]identity.Ref[*unit]{player}, 1000))
		assert.Len(t, strings.ReplaceAll(long, "<1>", ""), 500)
	})
}

func TestParentsAndChildrenNameEachOther(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		ship := r.spawnAt(10, 0)
		var sailor *unit
		for range 60 {
			sailor = r.spawnAt(12, 0)
			require.NoError(t, sailor.SetParent(ship))
		}
		shot := r.lookAt(sailor)
		assert.Equal(t, ship.NetID(), shot.Object.Parent.ID)
		assert.Equal(t, identity.Vec3{X: 2}, shot.Object.LocalPosition)
		assert.Equal(t, ship.NetID(), shot.Map.Dots[len(shot.Map.Dots)-1].Parent)
		parent := r.lookAt(ship).Object
		assert.Nil(t, parent.Parent)
		assert.Equal(t, 60, parent.ChildCount)
		assert.Len(t, parent.Children, 50)
	})
}
