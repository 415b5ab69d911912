package inspector

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"

	"github.com/kagami/kagami/identity"
)

// maxEdge leaves room to zoom out round the largest world.
const maxEdge = 100 * identity.MaxCoordinate

// A query is what the page wants to look at. An id of 0 picks nothing.
type query struct {
	scene        string
	area         rect
	conn, object uint64
	firstConn    uint64 // the lowest id to list
}

// A rect is a part of the ground plane, with its edges.
type rect struct{ Left, Bottom, Right, Top float64 }

func (r rect) contains(x, y float64) bool {
	return x >= r.Left && x <= r.Right && y >= r.Bottom && y <= r.Top
}

func parseQuery(values url.Values) (query, error) {
	var problems []error
	id := func(name string) uint64 {
		n, err := strconv.ParseUint(values.Get(name), 10, 64)
		if err != nil && values.Has(name) {
			problems = append(problems, fmt.Errorf("%s must be a whole number that is not negative", name))
		}
		return n
	}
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
		scene: values.Get("scene"),
		area:  rect{edge("left", -far), edge("bottom", -far), edge("right", far), edge("top", far)},
		conn:  id("conn"), object: id("object"), firstConn: id("from"),
	}
	if q.area.Left > q.area.Right || q.area.Bottom > q.area.Top {
		problems = append(problems, errors.New("left must not exceed right, nor bottom top"))
	}
	return q, errors.Join(problems...)
}
