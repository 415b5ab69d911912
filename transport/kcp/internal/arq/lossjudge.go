package arq

const (
	// firstTolerance is the loss that is taken for noise until the link has been tested.
	firstTolerance = 0.25
	// delayedTolerance takes its place once the delay has risen too, as it does at a queue that overflows.
	delayedTolerance = 0.1
	mostTolerance    = 0.6
	// toleranceMargin is by how much loss must exceed a link's measured noise to be congestion.
	toleranceMargin = 0.05
	// toleranceStep is the most that a trial adds, since it may have run at too high a rate.
	toleranceStep = 0.1
	// lossEvidence is by how many segments losses must outrun the tolerance.
	// One round supplies at most roundEvidence of it.
	lossEvidence  = 4
	roundEvidence = 2.5
	// trialSegments is how many segments measure the noise.
	trialSegments = 16
)

// A lossJudge tells congestion from noise. What is still lost after the sender
// has slowed down is noise, so each verdict of congestion starts a trial that measures it.
type lossJudge struct {
	noise     float64
	tolerance float64
	score     float64

	delivered throughput // since the score left 0, or in the trial

	onTrial       bool
	lost, arrived int
}

func (j *lossJudge) excess(lost, arrived int) float64 {
	return float64(lost) - j.tolerance*float64(lost+arrived)
}

// congested takes a round's counts, and on congestion returns the link's width.
// A round is settled if it began after the latest slowing.
func (j *lossJudge) congested(lost, arrived int, delivered throughput, settled bool) (width float64, congested bool) {
	switch {
	case j.onTrial && !settled:
		return 0, false
	case j.onTrial:
		j.lost, j.arrived, j.delivered = j.lost+lost, j.arrived+arrived, j.delivered.plus(delivered)
		if j.lost+j.arrived < trialSegments {
			return 0, false
		}
		loss := float64(j.lost) / float64(j.lost+j.arrived)
		width, congested = j.width(), loss > j.tolerance+toleranceStep
		if !congested {
			j.noise += (loss - j.noise) / 2
		}
		tolerance := min(1.5*max(loss, j.noise)+toleranceMargin, j.tolerance+toleranceStep, mostTolerance)
		*j = lossJudge{noise: j.noise, tolerance: tolerance, onTrial: congested}
		return width, congested
	case j.score == 0: // the first bad round may hold a stall, or a burst that the link allowed
		j.delivered = throughput{}
	default:
		j.delivered = j.delivered.plus(delivered)
	}
	if j.score = max(0, j.score+min(j.excess(lost, arrived), roundEvidence)); j.score < lossEvidence {
		return 0, false
	}
	width = j.width()
	*j = lossJudge{noise: j.noise, tolerance: j.tolerance, onTrial: true}
	return width, true
}

// width counts what noise took as carried, or each slowing would cut the rate by that much more.
func (j *lossJudge) width() float64 { return j.delivered.rate() / (1 - j.noise) }
