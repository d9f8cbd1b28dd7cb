//go:build !linux

package timerslack

import "time"

func set(slack time.Duration) time.Duration { return slack }
