package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A Prediction is a tick's news for a peer that predicts. A child's exact state is in its parent's space.
type Prediction struct {
	wire.Prediction
	Objects []int32 // all that it predicts
}

// Absent reports whether the peer gets no frame in this tick, or only one that catches up.
func (p *Peer) Absent() bool { return p.absence != nil }

// SendPrediction puts news in this tick's frame, for a peer that is not Absent. It must stay as
// it is until the frame is made.
func (p *Peer) SendPrediction(news *Prediction) { p.prediction, p.dirty = news, true }

func (a *Assembler) addPrediction(p *Peer) {
	if p.prediction != nil {
		if a.sections.Prediction(&p.prediction.Prediction); a.r.meter.running {
			a.tally.prediction += uint64(a.sections.Len(wire.SectionPrediction))
		}
		p.prediction = nil
	}
}

// adaptPrediction follows visitChildren. It puts each child's exact state in the space that p has the
// child in, and adds the state if that space has changed, or if a parent that p lacks has moved.
func (a *Assembler) adaptPrediction(p *Peer) {
	fs, news := &a.r.families, p.prediction
	for _, h := range news.Objects {
		if !fs.routes(h) {
			continue
		}
		e, parent := a.r.objects.Entities[h], fs.nodes[h].parent
		pose, carried := e.Local(), false
		if parent != objects.None && !a.has(p, parent) {
			pose, carried = e.Pose(), fs.news[h]&newsCarried != 0
		}
		exact := (&state.Snapshot{Position: pose.Position, Rotation: pose.Rotation}).Exact()
		if exact.ID = e.ID; carried || a.respaced.Has(h) {
			exact.Causes = wire.CauseChange
		}
		if i := slices.IndexFunc(news.States, func(s wire.ExactState) bool { return s.ID == e.ID }); i >= 0 {
			exact.Causes |= news.States[i].Causes
			news.States[i] = exact
		} else if exact.Causes != 0 {
			news.States = append(news.States, exact)
		}
	}
}
