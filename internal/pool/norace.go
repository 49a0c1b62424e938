//go:build !race

package pool

const poisons = false
