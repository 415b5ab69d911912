// Package workers is a worker pool: it spreads a loop over a fixed set of goroutines.
package workers

import "sync"

// A Job handles the items from first up to end, as worker number worker.
type Job func(worker, first, end int)

// A Pool gives each worker one contiguous share of a loop, in the workers' order, so that
// joining their outputs gives what one worker would have produced.
type Pool struct {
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

// New returns a pool of size workers, of which the caller of Run is the first.
func New(size int) *Pool {
	p := &Pool{panics: make([]any, size)}
	for worker := 1; worker < size; worker++ {
		shares := make(chan share, 1)
		p.helpers = append(p.helpers, shares)
		go func() {
			for s := range shares {
				p.help(worker, s)
			}
		}()
	}
	return p
}

func (p *Pool) help(worker int, s share) {
	defer p.running.Done()
	defer func() { p.panics[worker] = recover() }()
	s.job(worker, s.first, s.end)
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.panics) }

// Run does job for n items and waits for it. Unless spread, the caller does it all.
// A helper's panic is raised again on the caller.
func (p *Pool) Run(n int, spread bool, job Job) {
	workers := min(p.Size(), n/minShare)
	if !spread || workers < 2 {
		job(0, 0, n)
		return
	}
	p.running.Add(workers - 1)
	for worker := 1; worker < workers; worker++ {
		p.helpers[worker-1] <- share{job, n * worker / workers, n * (worker + 1) / workers}
	}
	func() {
		defer p.running.Wait()
		job(0, 0, n/workers)
	}()
	for _, value := range p.panics[:workers] {
		if value != nil {
			panic(value)
		}
	}
}

// Stop ends the helpers.
func (p *Pool) Stop() {
	for _, shares := range p.helpers {
		close(shares)
	}
}
