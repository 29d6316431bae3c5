package directory

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

var (
	errNotYet = errors.New("the first answer has not come yet")
	errSlow   = errors.New("there was no answer in time")
)

// lookUp is one question to a service, with its last answer. The zero value has not been asked yet.
type lookUp[T any] struct {
	mu     sync.Mutex // guards the rest
	answer answer[T]
	asking chan struct{} // closed once the answer is there; nil between questions
}

type answer[T any] struct {
	value   T         // from the last time that it worked
	valueAt time.Time // zero if it never has
	err     error     // of the last time that it was asked
	at      time.Time
	took    time.Duration
}

func (l *lookUp[T]) latest() answer[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := l.answer
	if latest.at.IsZero() {
		latest.err = errNotYet
	}
	return latest
}

// quick is how long an answer may take, to be asked for before each message.
const quick = time.Second

// isGoodFor spares a slow service, which is asked for a tenth of the time at most. A failure is soon tried again.
func (a answer[T]) isGoodFor(age time.Duration) bool {
	const longestRest = 30 * time.Second
	if a.err != nil {
		age = min(age, longestRest)
	}
	if a.took > quick {
		age = max(age, min(10*a.took, longestRest))
	}
	return !a.at.IsZero() && time.Since(a.at) < age
}

// question is how to ask, and when.
type question[T any] struct {
	ask      func(context.Context) (T, error)
	age      time.Duration // of an answer that will still do
	patience time.Duration
	answers  *atomic.Int64 // counts each that comes
}

// refresh asks unless the last answer will do, and returns a channel that is closed once there is one. Callers share a
// question that is on its way, so it goes on when ctx ends.
func (l *lookUp[T]) refresh(ctx context.Context, q question[T]) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.answer.isGoodFor(q.age) {
		answered := make(chan struct{})
		close(answered)
		return answered
	}
	if l.asking == nil {
		l.asking = make(chan struct{})
		go l.ask(context.WithoutCancel(ctx), q)
	}
	return l.asking
}

func (l *lookUp[T]) ask(ctx context.Context, q question[T]) {
	ctx, cancel := context.WithTimeoutCause(ctx, q.patience, errSlow)
	defer cancel()
	began := time.Now()
	value, err := q.ask(ctx)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.answer.err = err
	l.answer.at = time.Now()
	l.answer.took = time.Since(began)
	if err == nil {
		l.answer.value = value
		l.answer.valueAt = l.answer.at
	}
	q.answers.Add(1)
	close(l.asking)
	l.asking = nil
}
