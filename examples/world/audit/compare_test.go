package audit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
)

// sound has Ann by a border with her crate. She sees Bob across it, and not the caravan.
func sound() (west, east *fleet.Zone, ann *bot.View) {
	trader := game.Record{ID: 1, Kind: game.KindTrader, Name: "ann", X: 95, Gold: 60}
	crate := game.Record{ID: 2, Kind: game.KindCrate, X: 95, Parent: 1, Price: 7}
	other := game.Record{ID: 3, Kind: game.KindTrader, Name: "bob", X: 110, Gold: 140}
	caravan := game.Record{ID: 4, Kind: game.KindCaravan, X: 150, Gold: 100}
	seen := other
	seen.Gold, seen.X = 0, 110.01
	return &fleet.Zone{Name: "west", Objects: []game.Record{trader, crate}, Ghosts: []game.Record{other}},
		&fleet.Zone{Name: "east", Objects: []game.Record{other, caravan}},
		&bot.View{Name: "ann", Trader: 1, Objects: []game.Record{trader, crate, seen}}
}

func TestEachKindOfFaultIsFound(t *testing.T) {
	type counts struct{ lost, duplicated, diverged int }
	type zone = *fleet.Zone
	for says, c := range map[string]struct {
		spoil func(west, east zone, ann *bot.View)
		want  counts
	}{
		"":                             {func(_, _ zone, _ *bot.View) {}, counts{}},
		"caravan 4 is in no zone":      {func(_, e zone, _ *bot.View) { e.Objects = e.Objects[:1] }, counts{lost: 101}},
		"gone down from 300 to 297":    {func(_, e zone, _ *bot.View) { e.Objects[1].Gold -= 3 }, counts{lost: 3}},
		"gone up from 300 to 303":      {func(_, e zone, _ *bot.View) { e.Objects[1].Gold += 3 }, counts{duplicated: 3}},
		"in the zones west and east":   {func(w, e zone, _ *bot.View) { e.Objects = append(e.Objects, w.Objects[1]) }, counts{duplicated: 1}},
		"9 in the zone east is new":    {func(_, e zone, _ *bot.View) { e.Objects[1].ID = 9 }, counts{lost: 1, duplicated: 1}},
		"ann is not playing":           {func(_, _ zone, v *bot.View) { v.Trader = 0 }, counts{diverged: 1}},
		"no zone runs under its name":  {func(_, _ zone, v *bot.View) { v.Trader = 3 }, counts{diverged: 1}},
		"lacks trader 3":               {func(_, _ zone, v *bot.View) { v.Objects = v.Objects[:2] }, counts{diverged: 1}},
		"caravan 4, which is not in":   {func(_, e zone, v *bot.View) { v.Objects = append(v.Objects, e.Objects[1]) }, counts{diverged: 1}},
		"X:110.1 ":                     {func(_, _ zone, v *bot.View) { v.Objects[2].X = 110.1 }, counts{diverged: 1}},
		"Name:bob Gold:140":            {func(_, _ zone, v *bot.View) { v.Objects[2].Gold = 140 }, counts{diverged: 1}},
		"Kind:crate X:95 Z:0 Parent:3": {func(_, _ zone, v *bot.View) { v.Objects[1].Parent = 3 }, counts{diverged: 1}},
	} {
		west, east, ann := sound()
		baseline := audit.BaselineOf([]fleet.Zone{*west, *east})
		c.spoil(west, east, ann)
		slices.SortFunc(ann.Objects, game.ByID)
		f := baseline.Compare([]fleet.Zone{*west, *east}, []bot.View{*ann})
		assert.Equal(t, c.want, counts{f.Lost, f.Duplicated, f.Diverged}, says)
		if says == "" {
			assert.NoError(t, f.Err())
		} else {
			assert.ErrorContains(t, f.Err(), says)
		}
	}
}
