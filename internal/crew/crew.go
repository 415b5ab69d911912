// Package crew spreads a loop over a fixed set of goroutines.
package crew

import "sync"

// A Job handles the items from first up to end, as worker number worker.
type Job func(worker, first, end int)

// A Crew gives each worker one contiguous share of a loop, in the workers' order, so that
// joining their outputs gives what one worker would have produced.
type Crew struct {
	helpers []chan share
	panics  []any
	running sync.WaitGroup
}

type share struct {
	job        Job
	first, end int
}

// minShare is how many items make it worth waking a helper.
const minShare = 32

// New returns a crew of size workers, of which the caller of Run is the first.
func New(size int) *Crew {
	c := &Crew{panics: make([]any, size)}
	for worker := 1; worker < size; worker++ {
		shares := make(chan share, 1)
		c.helpers = append(c.helpers, shares)
		go func() {
			for s := range shares {
				c.help(worker, s)
			}
		}()
	}
	return c
}

func (c *Crew) help(worker int, s share) {
	defer c.running.Done()
	defer func() { c.panics[worker] = recover() }()
	s.job(worker, s.first, s.end)
}

// Size returns the number of workers.
func (c *Crew) Size() int { return len(c.panics) }

// Run does job for n items and waits for it. Unless spread, the caller does it all.
// A helper's panic is raised again on the caller.
func (c *Crew) Run(n int, spread bool, job Job) {
	workers := min(c.Size(), n/minShare)
	if !spread || workers < 2 {
		job(0, 0, n)
		return
	}
	c.running.Add(workers - 1)
	for worker := 1; worker < workers; worker++ {
		c.helpers[worker-1] <- share{job, n * worker / workers, n * (worker + 1) / workers}
	}
	func() {
		defer c.running.Wait()
		job(0, 0, n/workers)
	}()
	for _, value := range c.panics[:workers] {
		if value != nil {
			panic(value)
		}
	}
}

// Stop ends the helpers.
func (c *Crew) Stop() {
	for _, shares := range c.helpers {
		close(shares)
	}
}
