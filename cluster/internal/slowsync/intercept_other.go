//go:build !linux

package slowsync

import "errors"

func intercept(func(proceed func())) (stop func(), err error) {
	return nil, errors.New("only Linux can hold back a program's syncs; use --runtime docker")
}
