package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/storage"
)

type alert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations struct {
		Summary, Description, Message string
	} `json:"annotations"`
	StartsAt time.Time `json:"startsAt"`
}

// label gives the first of some that is set.
func (a alert) label(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, strings.TrimSpace(a.Labels[name]))
	}
	return cut(value, longestName)
}

// report has one id from an alert's start to its end, so that Alertmanager's repeats and replicas count once.
func (a alert) report(source storage.SourceName) platform.Report {
	labels, _ := json.Marshal(a.Labels) // in the order of their names
	annotations := strings.Join([]string{a.Annotations.Summary, a.Annotations.Description, a.Annotations.Message}, " ")
	r := platform.Report{
		ID:     fmt.Sprintf("alertmanager/%x/%d", sha256.Sum256(labels), a.StartsAt.UnixMilli()),
		Source: source,
		Alarm:  storage.Firing,
		Text:   cut(strings.TrimSpace(a.label("alertname")+": "+annotations), longestText),
		Region: gce.RegionOf(a.label("region", "location", "zone")),
	}
	// It may be all that tells a warning from a quota that is used up.
	severity := strings.ToLower(a.label("severity"))
	if severity == "warning" || severity == "info" {
		r.Text += " (severity " + severity + ")"
	}
	if a.Status == "resolved" {
		r.Alarm = storage.Cleared
	}
	r.Subject = a.label("worker_pool_id", "pool")
	r.Project = quota.Scope(a.label("project_id", "project"))
	metric := a.label("quota_metric", "metric")
	ofResourceQuota := a.label("resourcequota") != ""
	if metric != "" {
		r.Metric = gce.WithFamily(gce.MetricOf(metric), a.label("vm_family", "gpu_family"))
	} else if ofResourceQuota {
		r.Metric = quota.Resource(a.label("resource"))
		r.Subject = ""
		r.Region = ""
	}
	if strings.HasSuffix(string(r.Metric), "_REQUESTS") { // a rate of API calls
		r.Metric = ""
		r.Text += " RATE_LIMIT_EXCEEDED"
	}
	// Every alert from a cluster has a namespace, which is mostly its exporter's.
	if r.Subject == "" && (r.Project == "" || ofResourceQuota) {
		r.Subject = a.label("exported_namespace", "namespace")
	}
	return r
}

// alertmanager takes the token as a bearer or, as older versions can send it, a password.
func (o Options) alertmanager(w http.ResponseWriter, r *http.Request) {
	source := storage.SourceName(r.PathValue("source"))
	_, password, _ := r.BasicAuth()
	if !o.authorised(w, cmp.Or(bearer(r), password)) {
		return
	}
	if err := o.Source(source); err != nil {
		reply(w, http.StatusNotFound, refusal{err.Error()})
		return
	}
	o.take(w, r, func(body []byte) ([]platform.Report, error) { return readAlerts(source, body) })
}

func readAlerts(source storage.SourceName, body []byte) ([]platform.Report, error) {
	var notice struct {
		Alerts json.RawMessage `json:"alerts"`
	}
	_ = json.Unmarshal(body, &notice) // it then has no list
	alerts, err := decodeList[alert](notice.Alerts)
	if errors.Is(err, errTooMany) {
		return nil, err
	}
	if err != nil {
		return nil, errors.New("the body is not Alertmanager's; point one of its webhook_configs here")
	}
	var reports []platform.Report
	for _, a := range alerts {
		reports = append(reports, a.report(source))
	}
	return reports, nil
}
