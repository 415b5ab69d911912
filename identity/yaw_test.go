package identity_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
)

func TestPlaneReadsTheYawOfAQuaternion(t *testing.T) {
	sin, cos := math.Sincos(1.2 / 2)
	assert.InDelta(t, 1.2, identity.XZ.Yaw(identity.Quat{Y: sin, W: cos}), 1e-12)
	assert.InDelta(t, -1.2, identity.XY.Yaw(identity.Quat{Z: -sin, W: cos}), 1e-12)
}
