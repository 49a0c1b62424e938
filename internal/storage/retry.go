package storage

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	attempts = 10
	dialTime = 5 * time.Second
	idleTime = 30 * time.Second // how long a server may keep silent
)

// firstPause doubles with each attempt, up to 64 times itself. Tests shorten it.
var firstPause = 50 * time.Millisecond

// A passing error is one that another attempt may not meet.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

func isPassing(err error) bool {
	_, is := errors.AsType[passing](err)
	return is
}

// retry calls try until it succeeds or fails for good, pausing ever longer in between.
func retry(ctx context.Context, try func() error) error {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := try()
		fault, isPassing := errors.AsType[passing](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !isPassing:
			return err
		case attempt == attempts:
			return fmt.Errorf("%w (tried %d times)", fault.error, attempts)
		}
		pause := firstPause << min(attempt-1, 6)
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// tidying returns a context for clearing up, which must go on after an interrupt.
func tidying(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), idleTime)
}
