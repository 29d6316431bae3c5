package webhook_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
)

func TestAWarningIsNotTakenForARefusal(t *testing.T) {
	r := rig.New(t)
	post := poster(t, r, nil)
	notice := func(status string) string {
		return `{"alerts": [{"status": "` + status + `", "startsAt": "2026-03-02T08:59:00Z", "annotations": {"summary": "N2_CPUS has exceeded 75% of its limit"},
			"labels": {"alertname": "Quota", "metric": "N2_CPUS", "region": "us-west1", "pool": "ml/cpu-32"}}]}`
	}
	post("/v1/alertmanager/ci", "Bearer right", notice("firing"), http.StatusAccepted)
	r.Has(r.Chat.Text("I1"), "I1 in example-gcp: the quota N2_CPUS is filling up (1 warning", "75% of its limit")
	r.Lacks(r.Chat.Text("I1"), "used up", "error", "R1")
	r.Has(r.Say("ben", "status"), "N2_CPUS, filling up")

	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	r.Has(r.Chat.Text("I2"), "the quota N2_CPUS is used up (2 errors")

	post("/v1/alertmanager/ci", "Bearer right", notice("resolved"), http.StatusAccepted)
	r.Wait(15 * time.Minute)
	r.Has(r.Chat.Text("I1"), "I1 is resolved: the warning about the quota N2_CPUS")
	r.Lacks(r.Chat.Text("I1"), "used up", "error")
}

func TestASecretInAnAlarmIsMasked(t *testing.T) {
	r := rig.New(t)
	alarm := `{"alerts": [{"status": "firing", "labels": {"alertname": "Deploy", "pool": "token=plum"}, "annotations": {"summary": "db://app:plum@host failed"}}]}`
	poster(t, r, nil)("/v1/alertmanager/ci", "Bearer right", alarm, http.StatusAccepted)
	r.Has(r.Chat.Text("I1"), "db://app:[masked]@host failed", "token=[masked]")
	r.Lacks(r.Read("quotabot.db")+r.Read("quotabot.db-wal"), "plum")
}
