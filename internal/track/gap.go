package track

// A Gap is the difference between an object's drawing in two spaces, as it changes its parent. It
// fades from its start to its end. The zero Gap is none.
type Gap struct {
	offset     Offset
	start, end float64
}

// GapBetween returns the gap between two drawings at one moment. It is a tick's motion, and lasts a
// tick, unless either strays from where the server had the object.
func GapBetween(before, after Transform, moment float64, strays bool) Gap {
	g := Gap{before.OffsetFrom(after), moment, moment + 1}
	if strays {
		g.end += MaxCatchUp
	}
	return g
}

// Outlasts reports whether something is left of the gap at a moment.
func (g *Gap) Outlasts(moment float64) bool { return moment < g.end }

// Add returns t with what is left of the gap at a moment. A teleport in the object's track ends it.
func (g *Gap) Add(t Transform, moment float64, of Track) Transform {
	if !g.Outlasts(moment) || of.Teleports(uint64(g.start), uint64(moment)) {
		return t
	}
	return t.Plus(g.offset, min((g.end-moment)/(g.end-g.start), 1))
}
