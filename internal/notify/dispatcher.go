// Package notify delivers messages to a webhook, a command or the desktop, in order and at least once.
package notify

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Message is one notification. Its text comes from the board, so every Sink passes it as data.
type Message struct {
	// ID identifies the message across retries.
	ID          string
	Title, Body string
	// JSON is the whole event, as one object.
	JSON []byte
}

// Sink is a destination.
type Sink struct {
	// Name identifies it in warnings, and contains no secret.
	Name string
	Send func(context.Context, Message) error
}

// Limits on a delivery. It is retried without end, at doubling intervals.
const (
	firstRetryDelay = 500 * time.Millisecond
	maxRetryDelay   = time.Minute
)

// Dispatcher has one queue for each sink, so that a sink that is down delays no other.
type Dispatcher struct {
	ctx       context.Context
	sinks     []Sink
	onWarning func(string)
	// tails has, for each sink, a channel that is closed when its last queued message is delivered.
	tails []chan struct{}
	// completed is closed when the last call of Enqueue has completed.
	completed chan struct{}
	workers   sync.WaitGroup
}

// NewDispatcher returns a Dispatcher that delivers until ctx ends.
func NewDispatcher(ctx context.Context, sinks []Sink, onWarning func(string)) *Dispatcher {
	idle := make(chan struct{})
	close(idle)
	return &Dispatcher{ctx: ctx, sinks: sinks, onWarning: onWarning, tails: slices.Repeat([]chan struct{}{idle}, len(sinks)), completed: idle}
}

// Enqueue queues a message, which may be nil, for every sink. Once it and all earlier ones
// are delivered everywhere, onDelivered is called and the returned channel is closed.
func (d *Dispatcher) Enqueue(message *Message, onDelivered func()) <-chan struct{} {
	for i, sink := range d.sinks {
		if message != nil {
			d.tails[i] = d.runAfter([]chan struct{}{d.tails[i]}, func() bool { return d.sendWithRetries(sink, *message) })
		}
	}
	d.completed = d.runAfter(append(slices.Clone(d.tails), d.completed), func() bool {
		onDelivered()
		return true
	})
	return d.completed
}

// IsIdle reports whether everything that was queued is delivered.
func (d *Dispatcher) IsIdle() bool {
	select {
	case <-d.completed:
		return true
	default:
		return false
	}
}

// Wait returns when every delivery has completed or, after the context has ended, stopped.
func (d *Dispatcher) Wait() { d.workers.Wait() }

// runAfter runs task once all the prerequisites are closed, and closes its result if task succeeds.
func (d *Dispatcher) runAfter(prerequisites []chan struct{}, task func() bool) chan struct{} {
	done := make(chan struct{})
	d.workers.Go(func() {
		for _, prerequisite := range prerequisites {
			select {
			case <-prerequisite:
			case <-d.ctx.Done():
				return
			}
		}
		if task() {
			close(done)
		}
	})
	return done
}

func (d *Dispatcher) sendWithRetries(sink Sink, message Message) (isDelivered bool) {
	for delay := firstRetryDelay; ; delay = min(2*delay, maxRetryDelay) {
		err := sink.Send(d.ctx, message)
		if err == nil || d.ctx.Err() != nil {
			return err == nil
		}
		d.onWarning(fmt.Sprintf("%s failed for %q: %v; retrying in %s", sink.Name, message.Title, err, delay))
		select {
		case <-time.After(delay):
		case <-d.ctx.Done():
			return false
		}
	}
}
