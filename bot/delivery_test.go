package bot_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// refusing is a chat that turns down the messages with some names until a person acts.
type refusing struct {
	notify.Chat
	names []string
}

func (c *refusing) Send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	if slices.Contains(c.names, o.Name) {
		return "", &storage.RefusedError{Cause: errors.New("is_archived")}
	}
	return c.Chat.Send(ctx, o)
}

func refuseAlert(t *testing.T, names ...string) (*rig.Rig, *refusing) {
	t.Helper()
	r := rig.New(t)
	r.Desk.Sources[0].Alerts = []storage.Destination{"slack:C01OPS"}
	chat := &refusing{r.Chat, names}
	r.Chats = func(storage.Destination) notify.Chat { return chat }
	_, err := r.Ingest(t.Context(), demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	r.Must(err)
	if r.Settle(t.Context()) == nil {
		t.Fatal("nothing was refused")
	}
	return r, chat
}

func TestARefusedThreadIsGivenUpAfterThreeDaysAndTakenUpAtARestart(t *testing.T) {
	r, chat := refuseAlert(t, "I1")
	figuresAfter := func(wait time.Duration) storage.Figures {
		r.Now = r.Now.Add(wait)
		_ = r.Settle(t.Context())
		f, err := storage.Read(t.Context(), r.Desk.Store, (*storage.Tx).Figures)
		r.Must(err)
		return f
	}
	if f := figuresAfter(71 * time.Hour); len(f.Failing) != 1 || f.GivenUp != 0 {
		t.Errorf("before three days: %+v", f)
	}
	if f := figuresAfter(time.Hour); len(f.Backlog) != 0 || f.GivenUp != 1 {
		t.Errorf("after three days: %+v", f)
	}
	r.Has("["+r.Chat.Outline()+"]", "[]")
	chat.names = nil
	r.Must(errors.Join(r.Reroute(t.Context()), r.Settle(t.Context())))
	r.Has(r.Chat.Outline(), "I1 I1>I1/sums I1>R1")
}

func TestARefusedReplyHoldsUpNoOther(t *testing.T) {
	r, _ := refuseAlert(t, "I1/sums")
	r.Has(r.Chat.Outline(), "I1 I1>R1")
}

func TestWhatIsOpenFollowsTheAlertsToAnotherDestination(t *testing.T) {
	r := rig.New(t)
	chats := map[storage.Destination]*rig.Chat{"ops": r.Chat, "new": {}}
	r.Chats = func(d storage.Destination) notify.Chat { return chats[d] }
	alertTo := func(d storage.Destination) {
		for i := range r.Desk.Sources {
			r.Desk.Sources[i].Alerts = []storage.Destination{d}
		}
		r.Must(r.Reroute(t.Context()))
		r.Wait(0)
	}
	alertTo("ops")
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	r.Say("ana", "request tool-example memory=12GB")
	before := r.Chat.Outline()
	alertTo("new")
	r.Has(chats["new"].Outline(), "I1>R1", "R2")
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 2, 2))
	r.Wait(time.Minute)
	r.Has(chats["new"].Text("I1"), "(4 errors")
	r.Has(r.Chat.Text("I1"), "(2 errors")

	// Back in the first, the old messages are brought up to date and not posted again.
	alertTo("ops")
	r.Has(r.Chat.Text("I1"), "(4 errors")
	r.Has("["+r.Chat.Outline()+"]", "["+before+"]")
}

func TestASummaryFollowsTheAlertsToAnotherDestination(t *testing.T) {
	r := rig.New(t)
	r.Must(r.Reroute(t.Context()))
	const refusal = "exceeded quota: all, requested: requests.memory=12Gi, used: requests.memory=8Gi, limited: requests.memory=16Gi"
	var reports []platform.Report
	for i := range 12 {
		reports = append(reports, platform.Report{ID: fmt.Sprint(i), Source: "cluster", Subject: fmt.Sprintf("team-%d/job", i), Text: refusal})
	}
	r.Send(reports)
	r.Has(r.Chat.Outline(), "summary/1")
	mended := &rig.Chat{}
	r.Chats = func(storage.Destination) notify.Chat { return mended }
	for i := range r.Desk.Sources {
		r.Desk.Sources[i].Alerts = []storage.Destination{"new"}
	}
	r.Must(r.Reroute(t.Context()))
	r.Wait(time.Minute)
	r.Has("["+mended.Outline()+"]", "[summary/2]")
}

func TestAnAuditThatWasNeverDeliveredIsToldAgain(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[0].Auditing = cron.Every(time.Hour)
	r.Must(r.Reroute(t.Context()))
	r.Wait(0)
	r.Chat.SetDown(true)
	r.Now = r.Now.Add(time.Hour)
	r.Must(r.Tick(t.Context()))
	if r.Settle(t.Context()) == nil {
		t.Fatal("no audit was tried")
	}
	r.Chat.SetDown(false)
	for i := range r.Desk.Sources {
		r.Desk.Sources[i].Alerts = []storage.Destination{"new"}
	}
	r.Must(r.Reroute(t.Context()))
	r.Wait(0)
	r.Has("["+r.Chat.Outline()+"]", "[]")
	r.Wait(time.Hour)
	r.Has(r.Chat.Outline(), "audit/ci/")
}
