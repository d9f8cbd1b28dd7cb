//go:build !linux

package slack

import "time"

func set(slack time.Duration) time.Duration { return slack }
