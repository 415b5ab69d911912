package judge

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

const (
	distanceTolerance = 1e-3
	secondsTolerance  = 1e-4
)

var errOtherEvent = errors.New("the events differ")

// tolerances are by the key, of a status or an object, whose numbers they apply to.
var tolerances = map[string]float64{
	"position": distanceTolerance, "rotation": distanceTolerance, "drawnFields": distanceTolerance,
	"drawnPosition": distanceTolerance, "drawnRotation": distanceTolerance,
	"serverTime": secondsTolerance, "delay": secondsTolerance, "rtt": secondsTolerance,
}

// An inexact is a value with a tolerance of its own.
type inexact struct {
	Value     any
	Tolerance float64
}

// compare returns the first difference between two values of JSON.
func compare(path string, want, got any, tolerance float64) error {
	switch w := want.(type) {
	case inexact:
		if g, ok := got.(inexact); ok {
			got = g.Value
		}
		return compare(path, w.Value, got, w.Tolerance)
	case []any:
		if g, ok := got.([]any); ok && len(g) == len(w) {
			for i := range w {
				if err := compare(path+"["+strconv.Itoa(i)+"]", w[i], g[i], tolerance); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if g, ok := got.(map[string]any); ok {
			return compareObjects(path, w, g, tolerance)
		}
	default:
		if want == got || tolerance > 0 && near(want, got, tolerance) {
			return nil
		}
	}
	return fmt.Errorf("%s is %s, not %s", path, brief(got), brief(want))
}

func compareObjects(path string, want, got map[string]any, tolerance float64) error {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		value, has := got[key]
		if !has {
			return fmt.Errorf("%s lacks %q", path, key)
		}
		within := max(tolerance, tolerances[key])
		err := compare(path+"."+key, want[key], value, within)
		// A quaternion and its negation are one rotation.
		if err != nil && (key != "rotation" && key != "drawnRotation" || compare("", want[key], negated(value), within) != nil) {
			return err
		}
	}
	for key := range got {
		if _, has := want[key]; !has {
			return fmt.Errorf("%s has the unknown key %q", path, key)
		}
	}
	return nil
}

func number(v any) (float64, bool) {
	x, ok := v.(float64)
	return x, ok || v == "-0"
}

func near(want, got any, tolerance float64) bool {
	w, wantsNumber := number(want)
	g, gotNumber := number(got)
	return wantsNumber && gotNumber && math.Abs(w-g) <= tolerance
}

func negated(v any) any {
	parts, _ := v.([]any)
	flipped := slices.Clone(parts)
	for i, part := range parts {
		if x, ok := number(part); ok {
			flipped[i] = -x
		}
	}
	return flipped
}
