package slack

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	out "github.com/quotabot/quotabot/notify/slack"
)

// Listen keeps a Socket Mode connection open until ctx ends.
func (l *Listener) Listen(ctx context.Context) {
	const afterRefusal = time.Minute
	client := socketmode.New(l.Chat.API())
	var connection sync.WaitGroup
	defer connection.Wait()
	connection.Go(func() {
		// The library itself connects again after anything but a refused token.
		for {
			err := client.RunContext(ctx)
			if ctx.Err() != nil {
				return
			}
			l.Log.Error("Slack refuses app_token: "+out.SocketModeAdvice, "error", err)
			select {
			case <-time.After(afterRefusal):
			case <-ctx.Done():
				return
			}
		}
	})
	for {
		select {
		case e := <-client.Events:
			l.envelope(ctx, client, e)
		case <-ctx.Done():
			return
		}
	}
}

// envelope acknowledges only what is stored or unwanted, so that Slack sends the rest again.
func (l *Listener) envelope(ctx context.Context, client *socketmode.Client, e socketmode.Event) {
	ctx, cancel := context.WithTimeout(ctx, ackWithin)
	defer cancel()
	var reply ack
	var err error
	switch data := e.Data.(type) {
	case slack.SlashCommand:
		reply, err = l.command(ctx, data)
	case slack.InteractionCallback:
		reply, err = l.interaction(ctx, data)
	case *socketmode.ConnectedEvent:
		if data.ConnectionCount == 0 {
			l.Log.Info("connected to Slack in Socket Mode")
		}
	case *slack.ConnectionErrorEvent:
		if data.Attempt&(data.Attempt-1) == 0 { // the 1st, 2nd, 4th, 8th and so on
			l.Log.Warn(`Socket Mode could not connect and will try again; "quotabot check" says more`, "attempt", data.Attempt)
		}
	case *socketmode.ErrorBadMessage: // an event of a kind or shape that the library does not know
		e.Request = new(socketmode.Request)
		if json.Unmarshal(data.Message, e.Request) != nil {
			return
		}
		if e.Request.Type != socketmode.RequestTypeEventsAPI {
			l.Log.Warn("something from Slack could not be read", "type", e.Request.Type, "error", data.Cause)
		}
	}
	if e.Request == nil || e.Request.EnvelopeID == "" {
		return
	}
	if e.Request.Type == socketmode.RequestTypeEventsAPI {
		reply, err = l.event(ctx, e.Request.Payload)
	}
	if err == nil {
		err = acknowledgeEnvelope(ctx, client, e.Request.EnvelopeID, reply)
	}
	if err != nil {
		l.Log.Error("something from Slack could not be stored or acknowledged", "error", err)
	}
}

func acknowledgeEnvelope(ctx context.Context, client *socketmode.Client, id string, reply ack) error {
	response := socketmode.Response{EnvelopeID: id}
	if reply != nil {
		response.Payload = reply
	}
	// Storing may have used up the time, and then the reply says so.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ackWithin)
	defer cancel()
	return client.SendCtx(ctx, response)
}
