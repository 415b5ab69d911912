package inspector

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/kagami/kagami/identity"
)

// maxEdge leaves room to zoom out round the largest world.
const maxEdge = 100 * identity.MaxCoordinate

// A query is what the page wants to look at. An id of 0 picks nothing.
type query struct {
	server       string
	run          string // that the ids come from, if it is known
	scene        string
	area         rect
	conn, object uint64
	firstConn    uint64          // the lowest id to list
	order        string          // a key of orders
	rows         map[uint64]bool // connections to list before all others
}

// A rect is a part of the ground plane, with its edges.
type rect struct{ Left, Bottom, Right, Top float64 }

func (r rect) contains(x, y float64) bool {
	return x >= r.Left && x <= r.Right && y >= r.Bottom && y <= r.Top
}

func (r rect) touches(other rect) bool {
	return r.Left <= other.Right && other.Left <= r.Right && r.Bottom <= other.Top && other.Bottom <= r.Top
}

func parseQuery(values url.Values) (query, error) {
	var problems []error
	whole := func(name, digits string) uint64 {
		n, err := strconv.ParseUint(digits, 10, 64)
		if err != nil && values.Has(name) {
			problems = append(problems, fmt.Errorf("%s must be a whole number that is not negative", name))
		}
		return n
	}
	id := func(name string) uint64 { return whole(name, values.Get(name)) }
	edge := func(name string, unset float64) float64 {
		if !values.Has(name) {
			return unset
		}
		x, err := strconv.ParseFloat(values.Get(name), 64)
		if err != nil || math.IsNaN(x) || math.Abs(x) > maxEdge {
			problems = append(problems, fmt.Errorf("%s must be a number within ±%g", name, maxEdge))
		}
		return x
	}
	const far = identity.MaxCoordinate
	q := query{
		server: values.Get("server"), run: values.Get("run"), scene: values.Get("scene"), order: cmp.Or(values.Get("order"), "id"),
		area: rect{edge("left", -far), edge("bottom", -far), edge("right", far), edge("top", far)},
		conn: id("conn"), object: id("object"), firstConn: id("from"),
	}
	if orders[q.order] == nil {
		problems = append(problems, fmt.Errorf("order must be one of %v", slices.Sorted(maps.Keys(orders))))
	}
	if rows := values["row"]; len(rows) > maxConns {
		problems = append(problems, fmt.Errorf("row may be given %d times at most", maxConns))
	} else if len(rows) > 0 {
		q.rows = map[uint64]bool{}
		for _, digits := range rows {
			q.rows[whole("row", digits)] = true
		}
	}
	if q.area.Left > q.area.Right || q.area.Bottom > q.area.Top {
		problems = append(problems, errors.New("left must not exceed right, nor bottom top"))
	}
	return q, errors.Join(problems...)
}
