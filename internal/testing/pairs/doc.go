// Package pairs tests features together: resume, transfers, prediction, parents, rates, budgets, the
// timeline, lag compensation and released clients. Each has tests of its own elsewhere.
package pairs
