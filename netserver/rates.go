package netserver

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
)

// A Band is a slower rate for the transforms of far objects; see Config.Rates.
type Band struct {
	// Beyond is the distance from a connection's nearest viewpoint at which the band starts.
	Beyond float64
	// Every is the number of ticks between updates: 1, 2, 4, 8, 16, 32 or 64.
	Every int
}

// A Rate says how often the transform of an object is sent. Its zero value follows Config.Rates.
// An object's owner gets it in every tick regardless, and so does a client of the first release.
type Rate struct {
	// Exempt sends it in every tick at any distance, even to a connection that is falling behind.
	Exempt bool
	// Every, if set, is the least number of ticks between updates, however near it is: 1, 2, 4,
	// 8, 16, 32 or 64.
	Every int
	// Priority divides its distance: at 2 it counts as half as far. The default is 1, and the
	// range is 0.001 to 1,000.
	Priority float64
}

// SetRate sets the rate of o until it is despawned. It takes effect within eight ticks.
func (s *Server) SetRate(o identity.Object, rate Rate) error {
	h, err := s.handleOf(o)
	if err != nil {
		return err
	}
	settled, err := rate.settle()
	if err == nil {
		s.replicator.SetRate(h, settled)
		s.objects.Note(h)
	}
	return err
}

// SetTypeRate sets the rate of every object of type T, a registered pointer type or an interface:
// of those that are spawned, and of later ones. [Server.SetRate] can then change it for one.
func SetTypeRate[T identity.Object](s *Server, rate Rate) error {
	if err := s.changeable(); err != nil {
		return err
	}
	settled, err := rate.settle()
	if err != nil {
		return err
	}
	matcher := registry.Match[T](s.catalog)
	for _, t := range s.catalog.Types {
		if matcher.Matches(t) {
			s.replicator.SetTypeRate(t, settled)
			s.objects.Note(s.objects.OfType(t)...)
		}
	}
	return nil
}

func (r Rate) settle() (replication.Rate, error) {
	const leastPriority, mostPriority = 0.001, 1000
	level, err := levelOf("Rate.Every", cmp.Or(r.Every, 1))
	switch r.Priority = cmp.Or(r.Priority, 1); {
	case err != nil:
	case r.Exempt && level > 0:
		err = fmt.Errorf("kagami: Rate.Every is %d, but an exempt object is sent in every tick", r.Every)
	case !(r.Priority >= leastPriority && r.Priority <= mostPriority):
		err = fmt.Errorf("kagami: Rate.Priority is %v, and must be from %v to %v", r.Priority, leastPriority, mostPriority)
	}
	return replication.Rate{Scale: float32(1 / r.Priority), Level: level, Exempt: r.Exempt}, err
}

func levelOf(name string, every int) (uint8, error) {
	if every < 1 || every > 1<<wire.MaxLevel || every&(every-1) != 0 {
		return 0, fmt.Errorf("kagami: %s is %d, and must be 1, 2, 4, 8, 16, 32 or 64", name, every)
	}
	return uint8(bits.TrailingZeros(uint(every))), nil
}

// bands checks Config.Rates, and leaves out the bands that slow nothing down.
func (c *Config) bands() (bands []replication.Band, err error) {
	last := Band{Beyond: -1, Every: 1}
	for i, band := range c.Rates {
		name := fmt.Sprintf("Config.Rates[%d]", i)
		level, err := levelOf(name+".Every", band.Every)
		switch {
		case err != nil:
			return nil, err
		case !(band.Beyond >= 0):
			return nil, fmt.Errorf("kagami: %s.Beyond is %v, and must be a distance", name, band.Beyond)
		case band.Beyond <= last.Beyond || band.Every < last.Every:
			return nil, fmt.Errorf("kagami: %s is %+v after %+v: each band must be farther than the one before, and no faster", name, band, last)
		case band.Every > last.Every:
			bands = append(bands, replication.Band{Beyond: band.Beyond, Level: level})
		}
		last = band
	}
	return bands, nil
}
