//go:build !linux

package firewall

import "errors"

// Firewall exists only on Linux, which is what every container runs.
type Firewall struct{}

// Set fails.
func (*Firewall) Set([]Filter) error { return errors.ErrUnsupported }

// Dropped has nothing to count.
func (*Firewall) Dropped() (map[string]int64, error) { return nil, nil }
