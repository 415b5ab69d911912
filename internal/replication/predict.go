package replication

import "github.com/kagami/kagami/internal/wire"

// Absent reports whether the peer gets no frame in this tick, or only one that catches up.
func (p *Peer) Absent() bool { return p.absence != nil }

// SendPrediction puts news in this tick's frame, for a peer that is not Absent. It must stay as
// it is until the frame is made.
func (p *Peer) SendPrediction(news *wire.Prediction) { p.prediction, p.dirty = news, true }

func (a *Assembler) addPrediction(p *Peer) {
	if p.prediction != nil {
		a.sections.Prediction(p.prediction)
		p.prediction = nil
	}
}
