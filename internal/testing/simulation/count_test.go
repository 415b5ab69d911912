package simulation

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/testing/fixture"
)

// A count is what games have done.
type count struct {
	games, ticks int
	// operations are the steps that found something to act on. A step is one, however much it changes.
	operations int
	// What shows that prediction and timelines are at work: the inputs that servers have run, the
	// corrections of their owners, and the frames that were waiting after each Tick of a client.
	inputs, corrections, delayed int
	transfers, thaws             int
	// ghosts counts their spawns in the server, and forwarded the commands to them that the neighbour has run.
	ghosts, forwarded int
}

// played is the count of the games that have passed. Games do not run in parallel.
var played count

func (c *count) add(other count) {
	c.games, c.ticks, c.operations = c.games+other.games, c.ticks+other.ticks, c.operations+other.operations
	c.inputs, c.corrections, c.delayed = c.inputs+other.inputs, c.corrections+other.corrections, c.delayed+other.delayed
	c.transfers, c.thaws = c.transfers+other.transfers, c.thaws+other.thaws
	c.ghosts, c.forwarded = c.ghosts+other.ghosts, c.forwarded+other.forwarded
}

func (c count) String() string {
	return fmt.Sprintf("%d operations in %d games of %d ticks in all, with %d predicted inputs, %d corrections, %d transfers, %d thaws and %d ghosts",
		c.operations, c.games, c.ticks, c.inputs, c.corrections, c.transfers, c.thaws, c.ghosts)
}

func TestPredictionTimelinesTransfersAndGhostsAreAtWork(t *testing.T) {
	fixture.SkipIfShort(t)
	var sum count
	forScripts(t, 30, anyStrategy(), func(t *rapid.T, s script) { sum.add(play(t, s, variant{workers: 1})[0].count) })
	assert.Positive(t, min(sum.inputs, sum.corrections, sum.delayed, sum.transfers, sum.thaws, sum.ghosts, sum.forwarded), "%#v", sum)
}
