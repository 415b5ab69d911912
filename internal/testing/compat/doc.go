// Package compat holds the test that a released client can join today's server.
//
// .ci/compat copies the packages game and client into the released source and builds them
// there, so they may use only the released API. Without that, the test builds them here.
package compat
