package transfers

// A fault is something that goes wrong with one server, or with the client's way to it.
type fault struct {
	name       string
	chance     int // in 900, in each tick of a random game
	longest    int // ticks
	deadly     bool
	everywhere bool // it is the same for each server
	make       func(g *trial, z *zone, ticks int)
}

var faults = []fault{
	{"the link breaks", 12, 1, false, false, func(g *trial, z *zone, _ int) {
		g.player.roads[z].sever()
		g.harmUnlessItResumes()
	}},
	{"the link falls silent", 6, 4 * rate, false, false, func(g *trial, z *zone, ticks int) {
		g.player.roads[z].Cut()
		g.after(ticks, g.player.roads[z].Restore)
		g.harmUnlessItResumes()
	}},
	{"dials get no answer", 3, 2 * rate, false, false, func(g *trial, z *zone, ticks int) {
		g.setFor(ticks, &g.player.roads[z].blocked)
		g.harmUnlessItResumes()
	}},
	{"the client stalls", 6, rate, false, true, func(g *trial, _ *zone, ticks int) {
		g.setFor(ticks, &g.player.paused)
		g.harmUnlessItResumes()
	}},
	{"the server stalls", 6, rate, false, false, func(g *trial, z *zone, ticks int) { g.setFor(ticks, &z.dead) }},
	{"the servers' messages are lost", 3, rate, false, true, func(g *trial, _ *zone, ticks int) { g.setFor(ticks, &g.post.down) }},
	{"a kick", 1, 1, true, false, func(g *trial, z *zone, _ int) {
		if z.conn != nil {
			z.conn.Kick(1, "")
			g.harmed = true
		}
	}},
	{"the server closes", 1, 1, true, false, func(g *trial, z *zone, _ int) {
		z.Close()
		g.harmed = true
	}},
	{"the client closes", 1, 1, true, true, func(g *trial, _ *zone, _ int) {
		g.player.Close()
		g.harmed = true
	}},
}

func (g *trial) harmUnlessItResumes() { g.harmed = g.harmed || !g.resumes }

func (g *trial) after(ticks int, undo func()) {
	g.undo[g.ticks+ticks] = append(g.undo[g.ticks+ticks], undo)
}

func (g *trial) setFor(ticks int, flag *bool) {
	*flag = true
	g.after(ticks, func() { *flag = false })
}

// breakSomething makes a fault now and then.
func (g *trial) breakSomething(deadly bool) {
	for _, f := range faults {
		if g.IntN(900) < f.chance && (deadly || !f.deadly) {
			f.make(g, g.zones[g.IntN(len(g.zones))], 1+g.IntN(f.longest))
		}
	}
}
