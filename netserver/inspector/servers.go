package inspector

import (
	"iter"
	"maps"
	"strings"
	"sync"
	"weak"

	"github.com/kagami/kagami/netserver"
)

const maxServers = 200 // in one list

// A serverSet is the servers that an inspector can show. They go by their labels, which is all that the page knows.
type serverSet struct {
	all iter.Seq2[string, *netserver.Server]

	mu sync.Mutex
	// visitors must not keep a room in memory after its end.
	visitors map[weak.Pointer[netserver.Server]]*visitor
}

// A serverList names the first few servers whose names contain some text.
type serverList struct {
	Total   int // whatever their names
	Matches int
	Names   []string `json:",omitempty"`
}

func (s *serverSet) list(text string) (list serverList) {
	text = strings.ToLower(strings.TrimSpace(text))
	for name, srv := range s.all {
		if srv == nil {
			continue
		}
		if list.Total++; strings.Contains(strings.ToLower(name), text) {
			if list.Matches++; list.Matches <= maxServers {
				list.Names = append(list.Names, label(name))
			}
		}
	}
	return list
}

// find returns the first server of that name, or nil.
func (s *serverSet) find(wanted string) *netserver.Server {
	for name, srv := range s.all {
		if srv != nil && label(name) == wanted {
			return srv
		}
	}
	return nil
}

func (s *serverSet) visitorOf(srv *netserver.Server) *visitor {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := weak.Make(srv)
	if s.visitors[key] == nil {
		maps.DeleteFunc(s.visitors, func(known weak.Pointer[netserver.Server], _ *visitor) bool { return known.Value() == nil })
		s.visitors[key] = newVisitor()
	}
	return s.visitors[key]
}
